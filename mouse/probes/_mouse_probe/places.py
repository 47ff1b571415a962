"""Tells the project's files from all others."""

from __future__ import annotations

import posix
import posixpath
import sys

_INSTALLED = ("/site-packages/", "/dist-packages/", "/__pycache__/", "/.git/")
_TAKING_PARAMETERS = ("/_pytest/mark/", "/_pytest/fixtures.py")
_MOST_REMEMBERED = 10_000


class Places:
    def __init__(self, root: str) -> None:
        self.root = root.rstrip("/") + "/"
        self.runner: str | None = None  # the folder of its package, where that is not pytest
        # Bound now, because tests mock `os.path`.
        self._normalise = posixpath.normpath
        self._cwd = posix.getcwd
        self._standard_library = posixpath.dirname(posixpath.__file__) + "/"
        self._probe = posixpath.dirname(__file__) + "/"
        self._coverage = "\0"
        if "coverage" in sys.modules:  # this early, it is there only to measure
            self.note_coverage()
        self._bytecode = (sys.pycache_prefix or "\0") + "/"
        self._installed = [self._standard_library, self._probe, self._bytecode]
        self._relative: dict[str, str | None] = {}  # of absolute paths
        if not self.root.startswith(sys.prefix.rstrip("/") + "/"):
            self._installed.append(f"{sys.prefix}/bin/")

    def note_coverage(self) -> None:
        """coverage.py reads every source file, which makes none of them an input."""
        self._coverage = "-packages/coverage/"

    def leave_out(self, folder: str) -> None:
        """Its files are Mouse's own."""
        self._installed.append(folder)

    def absolute(self, path: str) -> str:
        return self._normalise(path if path.startswith("/") else f"{self._cwd()}/{path}")

    def in_project(self, path: str) -> str | None:
        """The project-relative form of a path, if it is one of the project's own files."""
        if not path.startswith("/"):
            return None if path.startswith("<") else self._from_the_root(self.absolute(path))
        relative = self._relative.get(path, "")
        if relative == "":
            if len(self._relative) > _MOST_REMEMBERED:
                self._relative.clear()
            relative = self._relative[path] = self._from_the_root(self._normalise(path))
        return relative

    def _from_the_root(self, path: str) -> str | None:
        if path + "/" == self.root:
            return "."
        if path.startswith(self.root) and not self.is_installed(path):
            return path[len(self.root) :]
        return None

    def is_installed(self, path: str) -> bool:
        return path.startswith(tuple(self._installed)) or any(
            marker in path for marker in _INSTALLED
        )

    def is_standard(self, path: str) -> bool:
        return path.startswith("<frozen") or (
            path.startswith(self._standard_library) and "-packages/" not in path
        )

    def is_runner(self, path: str) -> bool:
        if "/_pytest/" in path or "/pluggy/" in path or self._coverage in path:
            return not self.in_project(path)  # a project's own folder can have such a name
        return path.startswith((self._probe, self.runner or self._probe))

    def acts_for_tests(self, path: str) -> bool:
        """Whether this code's look at a folder is a test's. pytest runs a lazy `glob` of parameters."""
        return not self.is_runner(path) or any(part in path for part in _TAKING_PARAMETERS)
