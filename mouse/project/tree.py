"""The files of a project, and what they hold."""

import os
import stat
import threading
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.sources import LISTING, is_file, is_listing
from mouse.project.checkouts import SUBMODULES_FILE, Checkouts
from mouse.project.digests import FileState, digest_of, file_stamp, read_state
from mouse.project.folders import Entered, Folders, entries_of
from mouse.project.ignore import (
    ENVIRONMENT_MARKERS,
    IGNORE_FILE,
    IgnoreFiles,
)
from mouse.project.inclusions import Inclusions, folders_above
from mouse.project.paths import folder_of

__all__ = ["EVERYTHING", "RULE_FILES", "FileState", "Tree", "digest_of"]

MAX_FILES = 200_000
EVERYTHING = (".",)  # as paths to look at

RULE_FILES = frozenset({IGNORE_FILE, SUBMODULES_FILE})  # they say which other files belong

_NEED_A_WALK = {".", *RULE_FILES, *ENVIRONMENT_MARKERS}
_FEW_FILES = 100
_FEW_BYTES = 4 * 1024 * 1024


class ScanStoppedError(Exception):
    """Nobody wants its result any more."""


class Tree:
    """Answers from the disk as it is now. Safe to share between threads."""

    def __init__(
        self,
        root: Path,
        ignore: Sequence[str],
        suite_folders: Collection[str] = (),
        *,
        barred: Callable[[], frozenset[str]] = frozenset,
    ) -> None:
        """`barred` gives real paths that are out even when a test reads them."""
        self.root = Path(os.path.realpath(root))
        self._base = os.path.join(self.root, "")
        self.ignore_files = IgnoreFiles(self.root, ignore)
        self.checkouts = Checkouts(self.root, self.ignore_files, suite_folders)
        self.included = Inclusions(self.root, self.ignore_files, self.checkouts)
        self._folders = Folders(
            self._base, self.ignore_files, self.included, self.checkouts, barred
        )

    def include(self, paths: Iterable[str]) -> None:
        """Track these although they are ignored: see `Inclusions.add`."""
        self.included.add(paths)

    def out_of_bounds(self) -> frozenset[str]:
        """Real paths that never belong to the project."""
        return self._folders.out_of_bounds()

    def is_ignored(self, path: str) -> bool:
        """Whether a path of a snapshot is there only because a test used it."""
        parent, _, name = path.rpartition("/")
        folder = self._folders.at(parent or ".", {})
        if folder is None or is_listing(path):
            return True
        return not (self._folders.owns(folder, path) if name else folder.rules)

    def is_private(self, path: str) -> bool:
        """Whether it is ignored, even if it is tracked for its name, as an `.npmrc` is."""
        folder = self._folders.at(folder_of(path), {})
        rules = folder and is_file(path) and folder.rules
        return rules.ignores(self._base, path, False) if rules else self.is_ignored(path)

    def listing_with(self, path: str) -> str | None:
        """The listing that changes when this ignored path appears or vanishes, if any does."""
        prefix = path.removesuffix(path.rpartition("/")[2])
        return prefix + LISTING if prefix in self.included.listed else None

    def tracks(self, path: str) -> bool:
        """Whether a file or folder belongs to the project, or would if it existed."""
        return bool(self.tracked([path]))

    def tracked(self, paths: Iterable[str]) -> set[str]:
        """Those of `paths` that `tracks` accepts, reading each ignore file only once."""
        entered: Entered = {}
        return {
            path
            for path in paths
            if (
                self._folders.at(path, entered)
                if os.path.isdir(self._base + path)
                else self._folders.tracks_file(path, entered)
            )
        }

    def changes_among(self, paths: Iterable[str]) -> list[str]:
        """Those of git's changes that count. It names every nested checkout as a new file."""
        return sorted(self.tracked(paths).difference(self.checkouts_left_out()))

    def checkouts_left_out(self) -> list[str]:
        return [path for path in self.checkouts.met.copy() if self.is_ignored(f"{path}/")]

    def own(self, paths: Iterable[str]) -> list[str]:
        """Without those in other checkouts, which are tracked only because tests use them."""
        others = tuple(
            f"{path}/"
            for path in self.checkouts.met.copy()
            if self.checkouts.is_separate(path) and not self.included.holds_committed(path)
        )
        return [path for path in paths if not path.startswith(others)]

    def paths(self) -> Iterator[str]:
        """Every tracked file, with none of them read."""
        self.included.follow_git()
        return self._walk(".", {})

    def scan(self, known: Mapping[str, FileState]) -> dict[str, FileState]:
        """The whole snapshot. Only files whose stamp differs from `known` are read."""
        return self._scan(".", known, {})

    def are_few_small_files(self, paths: Collection[str], known_folders: Container[str]) -> bool:
        """Whether `look` would take no more than milliseconds, with no folder to walk."""
        if len(paths) > _FEW_FILES:
            return False
        size = 0
        for named in paths:
            path = named.removesuffix("/")
            name = path.rpartition("/")[2]
            if path in known_folders or name in _NEED_A_WALK:
                return False
            with suppress(OSError, ValueError):
                status = os.stat(self._base + path)
                size += status.st_size
                if stat.S_ISDIR(status.st_mode) or size > _FEW_BYTES:
                    return False
        return True

    def look(
        self,
        paths: Iterable[str],
        known: Mapping[str, FileState],
        *,
        known_folders: Container[str] | None = None,
        stop: threading.Event | None = None,
        asks_git: bool = True,
    ) -> dict[str, FileState | None]:
        """The state of just these paths, None where one is gone or not tracked.

        A file is always read. A folder stands for what is and was under it, judged like `scan`.
        `known_folders` are all that hold a known path, and save a pass over those. Raises
        ScanStoppedError once `stop` is set.
        """
        entered: Entered = {}
        states: dict[str, FileState | None] = {}
        folders: set[str] = set()
        parents: set[str] = set()  # whose entries may have changed
        for named in paths:
            path = named.removesuffix("/")
            parent, _, name = path.rpartition("/")
            if name == LISTING:
                parents.add(parent or ".")
                continue
            state = (
                read_state(self._base + path) if self._folders.tracks_file(path, entered) else None
            )
            if state is None or path not in known:
                folders.add(path)  # It may be one, or have been one until now.
                parents.update([parent or ".", *folders_above(path)])
            if state or path in known or not os.path.isdir(self._base + path):
                states[path] = state
            if name in ENVIRONMENT_MARKERS:
                folders.add(parent or ".")
            elif name in RULE_FILES and not _same_content(state, known.get(path)):
                folders.add(".")
        if "." in folders:
            folders, parents = {"."}, set()
        for parent in parents:
            states |= self._folders.look(parent, known, entered)
        if known_folders is not None:
            folders = {f for f in folders if f in known_folders or os.path.isdir(self._base + f)}
        if not folders:
            return states
        were_under = _files_under(folders, known)
        found: dict[str, FileState | None] = dict.fromkeys(were_under)
        for folder in folders:
            if os.path.isdir(self._base + folder):
                found.update(self._scan(folder, known, entered, stop, asks_git=asks_git))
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
        self,
        top: str,
        known: Mapping[str, FileState],
        entered: Entered,
        stop: threading.Event | None = None,
        *,
        asks_git: bool = True,
    ) -> dict[str, FileState]:
        def check(_: str) -> None:
            if stop and stop.is_set():
                raise ScanStoppedError

        states: dict[str, FileState] = {}
        # List everything first, so that a tree past the limit is refused before any hashing.
        committed = self.included.committed
        paths = list(self._walk(top, entered, check, folder_states=states))
        # After the walk, which has read the ignore files that git's answer depends on.
        if top == "." and asks_git and self.included.follow_git() != committed:
            return self._scan(top, known, {}, stop)
        for path in paths:
            check(path)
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
        entered: Entered,
        on_folder: Callable[[str], None] = lambda _: None,
        on_link: Callable[[str], None] = lambda _: None,
        folder_states: dict[str, FileState] | None = None,
    ) -> Iterator[str]:
        waiting = [self._folders.at(top, entered)]
        files = folders = 0
        while waiting:
            if (folder := waiting.pop()) is None:
                continue
            folders += 1
            on_folder(folder.prefix[:-1] or ".")
            is_empty = True
            for entry in entries_of(folder.real):
                path = folder.prefix + entry.name
                is_link = entry.is_symlink()
                if os.path.isdir(entry) if is_link else entry.is_dir():
                    if (inner := self._folders.enter(folder, entry.name, is_link)) is None:
                        continue
                    waiting.append(inner)
                elif self._folders.keeps(folder, path):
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
                folder_states |= self._folders.describe(folder, is_empty=is_empty)

    def ignored_in(self, listing: str) -> list[str]:
        """The paths that a listing stands for."""
        folder = self._folders.at(folder_of(listing), {})
        return (
            [folder.prefix + name for name in self._folders.ignored_names(folder)] if folder else []
        )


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
