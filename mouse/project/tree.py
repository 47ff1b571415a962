"""The files of a project, and what they hold."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mouse.model.errors import MouseError
from mouse.model.sources import EMPTY_FOLDER, LISTING, is_listing
from mouse.project.digests import FileState, digest_of, file_stamp, link_mark, read_state
from mouse.project.ignore import (
    ENVIRONMENT_MARKERS,
    IGNORE_FILE,
    IgnoreFiles,
    Rules,
    is_tools_own,
)
from mouse.project.inclusions import Inclusions, folders_above, is_loaded_by_convention
from mouse.project.paths import folder_of

__all__ = ["FileState", "Tree", "digest_of"]

MAX_FILES = 200_000


class _Folder(NamedTuple):
    prefix: str  # Project-relative with a trailing slash; empty for the root.
    real: str  # Absolute, with links resolved and a trailing slash.
    came_through: tuple[str, ...]  # The real folders that held the links followed to get here.
    rules: Rules | None  # None if it is ignored, and entered only for included files.
    is_link: bool = False


_Entered = dict[str, _Folder | None]


class Tree:
    """Answers from the disk as it is now. Safe to share between threads."""

    def __init__(
        self, root: Path, ignore: Sequence[str], barred: Callable[[], frozenset[str]] = frozenset
    ) -> None:
        """`barred` gives real paths that are out even when a test reads them."""
        self._read_barred = barred
        self._barred: frozenset[str] = frozenset()
        self.root = Path(os.path.realpath(root))
        self._base = os.path.join(self.root, "")
        self.ignore_files = IgnoreFiles(self.root, ignore)
        self._state_folder = _state_folder()
        self.included = Inclusions(self.root, self.ignore_files)

    def include(self, paths: Iterable[str]) -> None:
        """Track these although they are ignored: see `Inclusions.add`."""
        self.included.add(paths)

    def out_of_bounds(self) -> frozenset[str]:
        """Real paths that never belong to the project."""
        return self._read_barred() | {self._state_folder[:-1]}

    def is_ignored(self, path: str) -> bool:
        """Whether a path of a snapshot is there only because a test used it."""
        parent, _, name = path.rpartition("/")
        folder = self._folder(parent or ".", {})
        if folder is None or is_listing(path):
            return True
        return not (self._owns(folder, path) if name else folder.rules)

    def listing_with(self, path: str) -> str | None:
        """The listing that changes when this ignored path appears or vanishes, if any does."""
        prefix = path.removesuffix(path.rpartition("/")[2])
        return prefix + LISTING if prefix in self.included.listed else None

    def tracks(self, path: str) -> bool:
        """Whether a file or folder belongs to the project, or would if it existed."""
        return bool(self.tracked([path]))

    def tracked(self, paths: Iterable[str]) -> set[str]:
        """Those of `paths` that `tracks` accepts, reading each ignore file only once."""
        entered: _Entered = {}
        return {
            path
            for path in paths
            if (
                self._folder(path, entered)
                if os.path.isdir(self._base + path)
                else self._tracks_file(path, entered)
            )
        }

    def paths(self) -> Iterator[str]:
        """Every tracked file, with none of them read."""
        self.included.follow_git()
        return self._walk(".", {})

    def scan(self, known: Mapping[str, FileState]) -> dict[str, FileState]:
        """The whole snapshot. Only files whose stamp differs from `known` are read."""
        return self._scan(".", known, {})

    def look(
        self, paths: Iterable[str], known: Mapping[str, FileState]
    ) -> dict[str, FileState | None]:
        """The state of just these paths, None where one is gone or not tracked.

        A file is always read. A folder stands for what is and was under it, judged like `scan`.
        """
        entered: _Entered = {}
        states: dict[str, FileState | None] = {}
        folders: set[str] = set()
        parents: set[str] = set()  # whose entries may have changed
        for named in paths:
            path = named.removesuffix("/")
            parent, _, name = path.rpartition("/")
            if name == LISTING:
                parents.add(parent or ".")
                continue
            state = read_state(self._base + path) if self._tracks_file(path, entered) else None
            if state is None or path not in known:
                folders.add(path)  # It may be one, or have been one until now.
                parents.update([parent or ".", *folders_above(path)])
            if state or path in known or not os.path.isdir(self._base + path):
                states[path] = state
            if name in ENVIRONMENT_MARKERS:
                folders.add(parent or ".")
            elif name == IGNORE_FILE and not _same_content(state, known.get(path)):
                folders.add(".")
        if "." in folders:
            folders, parents = {"."}, set()
        for parent in parents:
            states |= self._look_at_folder(parent, known, entered)
        if not folders:
            return states
        were_under = _files_under(folders, known)
        found: dict[str, FileState | None] = dict.fromkeys(were_under)
        for folder in folders:
            if os.path.isdir(self._base + folder):
                found.update(self._scan(folder, known, entered))
        gone_folders = {folder for folder in were_under.values() if folder not in known}
        return found | {path: s for path, s in states.items() if s or path not in gone_folders}

    def visit(
        self, top: str, on_folder: Callable[[str], None], on_link: Callable[[str], None]
    ) -> None:
        """Name each tracked folder from `top` down, before it is listed, and each tracked link."""
        committed = self.included.committed
        for _ in self._walk(top, {}, on_folder, on_link):
            pass
        if top == "." and self.included.follow_git() != committed:
            self.visit(top, on_folder, on_link)

    def _scan(
        self, top: str, known: Mapping[str, FileState], entered: _Entered
    ) -> dict[str, FileState]:
        states: dict[str, FileState] = {}
        # List everything first, so that a tree past the limit is refused before any hashing.
        committed = self.included.committed
        paths = list(self._walk(top, entered, folder_states=states))
        # After the walk, which has read the ignore files that git's answer depends on.
        if top == "." and self.included.follow_git() != committed:
            return self._scan(top, known, {})
        for path in paths:
            file = self._base + path
            state = known.get(path)
            try:
                if state is None or state.stamp != file_stamp(os.stat(file)):
                    state = read_state(file)
            except OSError:
                continue
            if state:
                states[path] = state
        return states

    def _walk(
        self,
        top: str,
        entered: _Entered,
        on_folder: Callable[[str], None] = lambda _: None,
        on_link: Callable[[str], None] = lambda _: None,
        folder_states: dict[str, FileState] | None = None,
    ) -> Iterator[str]:
        waiting = [self._folder(top, entered)]
        files = folders = 0
        while waiting:
            if (folder := waiting.pop()) is None:
                continue
            folders += 1
            on_folder(folder.prefix[:-1] or ".")
            is_empty = True
            for entry in _list(folder.real):
                path = folder.prefix + entry.name
                is_link = entry.is_symlink()
                if os.path.isdir(entry) if is_link else entry.is_dir():
                    if (inner := self._enter(folder, entry.name, is_link)) is None:
                        continue
                    waiting.append(inner)
                elif self._keeps(folder, path):
                    files += 1
                    yield path
                else:
                    continue
                is_empty = False
                if is_link:
                    on_link(path)
                if files > MAX_FILES or folders > MAX_FILES:
                    raise MouseError(
                        f"{self.root} holds more than {MAX_FILES:,} files or folders to watch",
                        hint="leave the bulk out with .gitignore or the `ignore` setting",
                    )
            if folder_states is not None:
                folder_states |= self._describe(folder, is_empty=is_empty)

    def _look_at_folder(
        self, path: str, known: Mapping[str, FileState], entered: _Entered
    ) -> dict[str, FileState | None]:
        """Only the folder's own entries in the snapshot."""
        prefix = "" if path == "." else f"{path}/"
        states: dict[str, FileState | None] = {
            name: None for name in (prefix, prefix + LISTING) if name in known
        }
        if (folder := self._folder(path, entered)) and os.path.isdir(folder.real):
            is_empty = not any(
                self._enter(folder, entry.name, entry.is_symlink())
                if os.path.isdir(entry)
                else self._keeps(folder, prefix + entry.name)
                for entry in _list(folder.real)
            )
            states |= self._describe(folder, is_empty=is_empty)
        return states

    def _describe(self, folder: _Folder, *, is_empty: bool) -> dict[str, FileState]:
        prefix, digests = folder.prefix, {}
        if folder.is_link:
            with suppress(OSError):
                digests[prefix] = "folder" + link_mark(self._base + prefix[:-1])
        elif prefix and prefix[:-1] in self.included.used:
            digests[prefix] = "folder"
        elif prefix and is_empty and folder.rules:
            digests[prefix] = EMPTY_FOLDER
        if prefix in self.included.listed and (names := self._ignored_names(folder)):
            digests[prefix + LISTING] = digest_of(ascii(names).encode())
        return {path: FileState(digest, "") for path, digest in digests.items()}

    def ignored_in(self, listing: str) -> list[str]:
        """The paths that a listing stands for."""
        folder = self._folder(folder_of(listing), {})
        return [folder.prefix + name for name in self._ignored_names(folder)] if folder else []

    def _ignored_names(self, folder: _Folder) -> list[str]:
        names = []
        for entry in _list(folder.real):
            is_folder, rules = os.path.isdir(entry), folder.rules
            if rules and not rules.ignores(self._base, folder.prefix + entry.name, is_folder):
                continue
            if not (is_tools_own(entry.path, is_folder) or entry.path in self._barred):
                names.append(entry.name)
        return sorted(names)

    def _tracks_file(self, path: str, entered: _Entered) -> bool:
        folder = self._folder(path.rpartition("/")[0] or ".", entered)
        return folder is not None and self._keeps(folder, path)

    def _keeps(self, folder: _Folder, file: str) -> bool:
        if self._barred and folder.real + file.removeprefix(folder.prefix) in self._barred:
            return False
        return self._owns(folder, file) or file in self.included.used

    def _owns(self, folder: _Folder, file: str) -> bool:
        """Whether the file is tracked even if no test uses it."""
        if folder.rules and not folder.rules.ignores(self._base, file, False):
            return True
        if folder.rules and is_loaded_by_convention(file):
            return not self.ignore_files.excludes(file, False)
        return file in self.included.committed

    def _folder(self, path: str, entered: _Entered) -> _Folder | None:
        """The folder at `path`, or None if nothing in it is tracked."""
        if "." not in entered:
            self._barred = self._read_barred()
            rules = self.ignore_files.inside(self._base, self.ignore_files.above_root())
            entered["."] = _Folder("", self._base, (), rules)
        folder = entered["."]
        for name in path.split("/") if path != "." else ():
            if folder is None or name in ("", ".", ".."):
                return None
            inner = folder.prefix + name
            if inner not in entered:
                entered[inner] = self._enter(folder, name, os.path.islink(folder.real + name))
            folder = entered[inner]
        return folder

    def _enter(self, parent: _Folder, name: str, is_link: bool) -> _Folder | None:
        path = parent.prefix + name
        rules = parent.rules
        if rules is None or rules.ignores(self._base, path, True):
            if not self.included.reach_into(path):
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
        if rules:
            rules = self.ignore_files.inside(f"{self._base}{path}/", rules)
        return _Folder(f"{path}/", real, came_through, rules, is_link)


def _state_folder() -> str:
    """Where the blackboard keeps all projects' state. Asking it would create the folder."""
    home = os.environ.get("XDG_STATE_HOME", "")
    home = home if os.path.isabs(home) else os.path.expanduser("~/.local/state")
    return os.path.realpath(f"{home}/mouse") + "/"


def _list(folder: str) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            yield from entries
    except OSError:
        return


def _same_content(one: FileState | None, other: FileState | None) -> bool:
    return one is not None and other is not None and one.digest == other.digest


def _files_under(folders: set[str], files: Iterable[str]) -> dict[str, str]:
    """Each file below one of `folders`, and that folder."""
    if "." in folders:
        return dict.fromkeys(files, ".")
    holder: dict[str, str | None] = {"": None}

    def holder_of(folder: str) -> str | None:
        if folder not in holder:
            holder[folder] = folder if folder in folders else holder_of(folder.rpartition("/")[0])
        return holder[folder]

    return {file: found for file in files if (found := holder_of(file.rpartition("/")[0]))}
