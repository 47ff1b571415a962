"""Patches the libraries that the project uses."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, Callable


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    __tracebackhide__ = True
    own = {name: vars(owner)[name]} if name in vars(owner) else {}
    setattr(owner, name, value)
    try:
        yield
    finally:
        if own:
            setattr(owner, name, own[name])
        else:
            delattr(owner, name)


def when_imported(name: str, patch: Callable[[Any], None]) -> None:
    """Importing it early would change the order of the project's imports."""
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

    def exec_module(self, module: Any) -> None:
        __tracebackhide__ = True
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._patch(module)
