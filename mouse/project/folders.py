"""Which folders and files belong to a project, one folder at a time."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from mouse.model.sources import EMPTY_FOLDER, LISTING
from mouse.project.checkouts import Checkouts
from mouse.project.digests import FileState, digest_of, link_mark
from mouse.project.ignore import ENVIRONMENT_MARKERS, IgnoreFiles, Rules, is_tools_own
from mouse.project.inclusions import Inclusions, is_loaded_by_convention


class Folder(NamedTuple):
    prefix: str  # Project-relative with a trailing slash; empty for the root.
    real: str  # Absolute, with links resolved and a trailing slash.
    came_through: tuple[str, ...]  # The real folders that held the links followed to get here.
    rules: Rules | None  # None if it is ignored, and entered only for included files.
    is_link: bool = False
    is_checkout: bool = False  # Of another repository, or another work tree of this one.


Entered = dict[str, Folder | None]


class Folders:
    def __init__(
        self,
        base: str,
        ignore_files: IgnoreFiles,
        included: Inclusions,
        checkouts: Checkouts,
        barred: Callable[[], frozenset[str]],
    ) -> None:
        """`base` is the project's real path, with a trailing slash."""
        self._base = base
        self._ignore_files = ignore_files
        self._included = included
        self._checkouts = checkouts
        self._read_barred = barred
        self._barred: frozenset[str] = frozenset()
        self._state_folder = _state_folder()

    def out_of_bounds(self) -> frozenset[str]:
        return self._read_barred() | {self._state_folder[:-1]}

    def look(
        self, path: str, known: Mapping[str, FileState], entered: Entered
    ) -> dict[str, FileState | None]:
        """Only the folder's own entries in the snapshot."""
        prefix = "" if path == "." else f"{path}/"
        states: dict[str, FileState | None] = {
            name: None for name in (prefix, prefix + LISTING) if name in known
        }
        if (folder := self.at(path, entered)) and os.path.isdir(folder.real):
            is_empty = not any(
                self.enter(folder, entry.name, entry.is_symlink())
                if os.path.isdir(entry)
                else self.keeps(folder, prefix + entry.name)
                for entry in entries_of(folder.real)
            )
            states |= self.describe(folder, is_empty=is_empty)
        return states

    def describe(self, folder: Folder, *, is_empty: bool) -> dict[str, FileState]:
        prefix, digests = folder.prefix, {}
        if folder.is_link:
            with suppress(OSError):
                digests[prefix] = "folder" + link_mark(self._base + prefix[:-1])
        elif folder.is_checkout:  # whose tests a runner may collect, so its arrival is a change
            digests[prefix] = "checkout"
        elif prefix and prefix[:-1] in self._included.used:
            digests[prefix] = "folder"
        elif prefix and is_empty and folder.rules:
            digests[prefix] = EMPTY_FOLDER
        if prefix in self._included.listed and (names := self.ignored_names(folder)):
            digests[prefix + LISTING] = digest_of(ascii(names).encode())
        return {path: FileState(digest, "") for path, digest in digests.items()}

    def ignored_names(self, folder: Folder) -> list[str]:
        names = []
        for entry in entries_of(folder.real):
            is_folder, rules = os.path.isdir(entry), folder.rules
            if rules and not rules.ignores(self._base, folder.prefix + entry.name, is_folder):
                continue
            if not (is_tools_own(entry.path, is_folder) or entry.path in self._barred):
                names.append(entry.name)
        return sorted(names)

    def tracks_file(self, path: str, entered: Entered) -> bool:
        folder = self.at(path.rpartition("/")[0] or ".", entered)
        return folder is not None and self.keeps(folder, path)

    def keeps(self, folder: Folder, file: str) -> bool:
        if self._barred and folder.real + file.removeprefix(folder.prefix) in self._barred:
            return False
        return self.owns(folder, file) or file in self._included.used

    def owns(self, folder: Folder, file: str) -> bool:
        """Whether the file is tracked even if no test uses it."""
        if folder.rules and not folder.rules.ignores(self._base, file, False):
            return True
        if folder.rules and is_loaded_by_convention(file):
            return not self._ignore_files.excludes(file, False)
        return file in self._included.committed

    def at(self, path: str, entered: Entered) -> Folder | None:
        """The folder at `path`, or None if nothing in it is tracked."""
        if "." not in entered:
            self._barred = self._read_barred()
            rules = self._ignore_files.inside(self._base, self._ignore_files.above_root())
            entered["."] = Folder("", self._base, (), rules)
        folder = entered["."]
        for name in path.split("/") if path != "." else ():
            if folder is None or name in ("", ".", ".."):
                return None
            inner = folder.prefix + name
            if inner not in entered:
                entered[inner] = self.enter(folder, name, os.path.islink(folder.real + name))
            folder = entered[inner]
        return folder

    def enter(self, parent: Folder, name: str, is_link: bool) -> Folder | None:
        path = parent.prefix + name
        rules = parent.rules
        if rules is None or rules.ignores(self._base, path, True):
            if not self._included.reach_into(path):
                return None
            rules = None
        real, came_through = f"{parent.real}{name}/", parent.came_through
        if is_link:
            real = os.path.join(os.path.realpath(real), "")
            came_through += (parent.real,)
            if any(earlier.startswith(real) for earlier in came_through):
                return None  # The link leads back up, and would be met again.
        if real == self._state_folder or real[:-1] in self._barred:
            return None
        if any(os.access(real + marker, os.F_OK) for marker in ENVIRONMENT_MARKERS):
            return None
        # Somebody who links to a checkout means to use it.
        is_checkout = bool(rules and not came_through and self._checkouts.is_separate(path))
        if is_checkout and not self._included.reach_into(path):
            rules = None
        if rules:
            rules = self._ignore_files.inside(f"{self._base}{path}/", rules)
        return Folder(f"{path}/", real, came_through, rules, is_link, is_checkout)


def _state_folder() -> str:
    """Where the blackboard keeps all projects' state. Asking it would create the folder."""
    home = os.environ.get("XDG_STATE_HOME", "")
    home = home if os.path.isabs(home) else os.path.expanduser("~/.local/state")
    return os.path.realpath(f"{home}/mouse") + "/"


def entries_of(folder: str) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            yield from entries
    except OSError:
        return
