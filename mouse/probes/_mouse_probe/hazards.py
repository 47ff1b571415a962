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
    def __init__(self, observer: Observer) -> None:
        """Before any of the project's code is loaded."""
        self._observer = observer
        self._registered_by: str | None = None
        self.watch(atexit, "register")

    def hazard(self) -> str | None:
        culprit = self._registered_by
        return culprit and f"{culprit} leaves clean-up for the end of the session"

    def in_hooks(self, plugins: Any) -> str | None:
        """Of pytest's."""
        places = self._observer.places
        hooks: set[str] = set()
        for plugin in plugins.get_plugins():
            kind = type(plugin)
            module = plugin if kind is type(sys) else sys.modules.get(kind.__module__)
            if places.in_project(getattr(module, "__file__", None) or "<none>"):
                hooks.update(dir(plugin))
        if hooks & _TEARING_DOWN and (hooks & _SETTING_UP or self._observer.written):
            return "a conftest.py sets the session up and tears it down in hooks"
        return None

    def watch(self, owner: Any, name: str) -> None:
        original = getattr(owner, name)

        @wraps(original)
        def register(*args: Any, **options: Any) -> Any:
            caller = self._observer.places.in_project(sys._getframe(1).f_code.co_filename)
            self._registered_by = self._registered_by or caller
            return original(*args, **options)

        setattr(owner, name, register)
