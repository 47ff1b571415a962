"""Sees a test look for a file or a module, of which no audit event tells."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from functools import wraps
from types import FrameType
from typing import Any, Callable

from .places import Places

# These ask about source files to describe code, and about each folder of a path to resolve it.
_DESCRIBING_MODULES = ("inspect", "linecache", "traceback", "warnings", "_py_warnings")
_RESOLVING_FUNCTIONS = ("realpath", "_joinrealpath", "resolve")
_SUPPORT_SETS = ("dir_fd", "fd", "follow_symlinks", "effective_ids")


class Lookups:
    def __init__(
        self, places: Places, note: Callable[[str], None], note_outside: Callable[[Any], None]
    ) -> None:
        """`note` is given project-relative paths."""
        self._note_outside = note_outside
        self._places = places
        self._note = note
        self._fspath = os.fspath

    def install(self) -> None:
        for name in ("stat", "lstat", "access"):
            self._watch(name)
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> None:
        """As the last finder, this hears only of modules that are missing."""
        caller = self._caller(sys._getframe(1))
        if path is None and not (caller and self._places.in_project(caller)):
            return
        for folder in sys.path if path is None else path:
            try:
                stem = self._places.in_project(f"{folder or '.'}/{name.rpartition('.')[2]}")
            except OSError:  # the current folder is gone
                continue
            if stem:
                self._note(stem)  # any folder can be imported, as a namespace package
                self._note(f"{stem}.py")
                self._note(f"{stem}/__init__.py")

    def invalidate_caches(self) -> None:
        """Some libraries call this on every finder."""

    def _watch(self, name: str) -> None:
        original = getattr(os, name)

        @wraps(original)
        def look(path: Any, *args: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            answer = None
            try:
                answer = original(path, *args, **options)
                return answer
            finally:
                try:
                    if options.get("dir_fd") is None:
                        self._looked_for(path, was_found=bool(answer))
                except Exception:
                    pass  # an error here would become the test's own

        look.__module__ = "os"  # where pickle will find it
        for feature in _SUPPORT_SETS:
            supporting = getattr(os, f"supports_{feature}")
            if original in supporting:
                supporting.add(look)
        if sys.version_info < (3, 11):  # pathlib keeps its own, as attributes of a class
            pathlib: Any = __import__("pathlib")
            setattr(pathlib._NormalAccessor, name, staticmethod(look))
        setattr(os, name, look)

    def _looked_for(self, name: Any, *, was_found: bool) -> None:
        path = self._places.in_project(self._fspath(name))
        if not path:
            self._note_outside(name)
        if not path or path == ".":
            return
        caller = self._caller(sys._getframe(2))
        if not (caller and self._places.acts_for_tests(caller)):
            return
        # Libraries check on the source of loaded modules, which is an input by being imported.
        if not (was_found and path.endswith(".py")) or self._places.in_project(caller):
            self._note(path)

    def _caller(self, frame: FrameType | None) -> str | None:
        """The file of the code that asked, unless it did not ask about the file for its own sake."""
        while frame:
            code = frame.f_code
            is_passing_on = code.co_name == "import_module"
            if not (is_passing_on or self._places.is_standard(code.co_filename)):
                return code.co_filename
            is_describing = frame.f_globals.get("__name__") in _DESCRIBING_MODULES
            if is_describing or code.co_name in (*_RESOLVING_FUNCTIONS, "<module>"):
                return None
            frame = frame.f_back
        return None
