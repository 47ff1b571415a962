"""Clean-up that a checkpoint would put off for as long as it lives."""

from __future__ import annotations

import atexit
import sys
from functools import wraps
from typing import Any

from .observer import Observer

_SETTING_UP = {"pytest_configure", "pytest_sessionstart"}
_TEARING_DOWN = {"pytest_unconfigure", "pytest_sessionfinish"}


class PendingCleanUp:
    def __init__(self, observer: Observer, config: Any) -> None:
        """Before any conftest.py is loaded."""
        self._observer = observer
        self._config = config
        self._registered_by: str | None = None
        self._watch(atexit, "register")
        self._watch(config, "add_cleanup")

    def hazard(self) -> str | None:
        if self._registered_by:
            return f"{self._registered_by} leaves clean-up for the end of the session"
        places = self._observer.places
        hooks: set[str] = set()
        for plugin in self._config.pluginmanager.get_plugins():
            kind = type(plugin)
            module = plugin if kind is type(sys) else sys.modules.get(kind.__module__)
            if places.in_project(getattr(module, "__file__", None) or "<none>"):
                hooks.update(dir(plugin))
        if hooks & _TEARING_DOWN and (hooks & _SETTING_UP or self._observer.written):
            return "a conftest.py sets the session up and tears it down in hooks"
        return None

    def _watch(self, owner: Any, name: str) -> None:
        original = getattr(owner, name)

        @wraps(original)
        def register(*args: Any, **options: Any) -> Any:
            caller = self._observer.places.in_project(sys._getframe(1).f_code.co_filename)
            self._registered_by = self._registered_by or caller
            return original(*args, **options)

        setattr(owner, name, register)
