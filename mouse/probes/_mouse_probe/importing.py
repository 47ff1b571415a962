"""Patches a module once the project imports it. Importing it early would change the order."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Callable


def when_imported(name: str, patch: Callable[[Any], None]) -> None:
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Finder(name, patch))


class _Finder:
    def __init__(self, name: str, patch: Callable[[Any], None]) -> None:
        self._name = name
        self._patch = patch
        self._is_used = False  # it stays in the list, which the import system is going through

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if self._is_used or name != self._name:
            return None
        self._is_used = True
        spec: Any = find_spec(name)
        if spec:
            spec.loader = _Loader(spec.loader, self._patch)
        return spec


class _Loader:
    def __init__(self, loader: Any, patch: Callable[[Any], None]) -> None:
        self._loader = loader
        self._patch = patch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        __tracebackhide__ = True
        self._loader.exec_module(module)
        self._patch(module)
