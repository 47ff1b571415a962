"""The files that a test leaves behind, in the project or outside it."""

from __future__ import annotations

import posix
import re
import stat

from ..places import Places
from .changes import Change, Holder
from .fingerprints import ABSENT, UNKNOWN, digests

_PYTESTS_OWN = re.compile(r".*/pytest-of-[^/]+(/[^/]+)?")  # the folders above each `tmp_path`
_NO_FILES = ("/dev/", "/proc/", "/sys/")
_LARGEST_COMPARED_BYTES = 1 << 20
# Bound now, because tests mock `os` and fake the file system.
_stat, _open, _read, _close = posix.stat, posix.open, posix.read, posix.close


class Files:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._temporary: dict[str, bool] = {}  # whether several tests share it
        self._base: str | None = None  # of this session's `tmp_path` folders
        self._existed: dict[str, bool] = {}  # before the first write
        self._replaced: set[str] = set()  # those that were not merely appended to
        self.is_shared_code = True  # is running, rather than one test's own

    def made_temporary(self, path: str) -> None:
        self._temporary[self._places.absolute(path)] = self.is_shared_code

    def made_folder(self, path: str) -> None:
        if _PYTESTS_OWN.fullmatch(path):
            self._base = path
        elif path.rpartition("/")[0] == self._base:
            self.made_temporary(path)
        else:
            self.writing(path)

    def writing(self, path: str, *, appends: bool = False) -> None:
        path = self._places.absolute(path)
        if not appends:
            self._replaced.add(path)
        if path not in self._existed and self.name_of(path):
            self._existed[path] = _status(path) is not None

    def name_of(self, path: str) -> str | None:
        """The same in every run. None if no other test can know of the file."""
        path = folder = self._places.absolute(path)
        while folder:
            if folder in self._temporary:
                return f"<temporary>{path[len(folder) :]}" if self._temporary[folder] else None
            folder = folder.rpartition("/")[0]
        if name := self._places.in_project(path):
            return name
        is_pytests = _PYTESTS_OWN.fullmatch(path) or path.rpartition("/")[0] == self._base
        is_no_file = self._places.is_installed(path) or path.startswith(_NO_FILES)
        return None if is_pytests or is_no_file else path

    def take(self) -> list[Change]:
        existed, self._existed = self._existed, {}
        replaced, self._replaced = self._replaced, set()
        changes = []
        for path, was_there in existed.items():
            name, status = self.name_of(path), _status(path)
            is_the_same_folder = was_there and status and stat.S_ISDIR(status.st_mode)
            if name and (status or was_there) and not is_the_same_folder:
                folder = name.rpartition("/")[0] or "."
                holder = Holder(f"the file {name}", frozenset({f"read:{name}", f"list:{folder}"}))
                value, how = _content(path, status) if status else (ABSENT, ABSENT)
                how = how if path in replaced else f"append {value}"
                changes.append(Change(holder, "", "" if was_there else ABSENT, value, how))
        return changes


def _status(path: str) -> posix.stat_result | None:
    try:
        return _stat(path)
    except (OSError, ValueError):
        return None


def _content(path: str, status: posix.stat_result) -> tuple[str, str]:
    if not stat.S_ISREG(status.st_mode):
        return digests(str(status.st_mode))
    if status.st_size > _LARGEST_COMPARED_BYTES:
        return UNKNOWN, UNKNOWN
    try:
        descriptor = _open(path, posix.O_RDONLY)
    except OSError:
        return UNKNOWN, UNKNOWN
    try:
        return digests(_read(descriptor, _LARGEST_COMPARED_BYTES).decode("latin-1"))
    finally:
        _close(descriptor)
