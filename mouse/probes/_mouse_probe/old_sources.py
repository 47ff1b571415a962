"""Imports modules as they were before an edit, for a control run."""

from __future__ import annotations

from importlib.machinery import SourceFileLoader
from typing import Any

from .places import Places


class OldSources:
    def __init__(self, places: Places, sources: dict[str, str]) -> None:
        """`sources` are by path, with one character for each byte."""
        self._sources = sources
        self._compiled: list[str] = []
        original = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> Any:
            __tracebackhide__ = True
            path = places.in_project(loader.path)
            if path is None or path not in sources:
                return original(loader, name)
            self._compiled.append(path)
            return loader.source_to_code(sources[path].encode("latin-1"), loader.path)

        if sources:
            SourceFileLoader.get_code = get_code  # type: ignore[assignment]

    def was_bypassed(self, path: str) -> bool:
        """Each time that a module runs. Another loader, such as pytest's, reads the new file."""
        if path in self._compiled:
            self._compiled.remove(path)
            return False
        return path in self._sources
