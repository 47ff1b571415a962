"""The project's files as the engine last saw them."""

import asyncio
import threading
from collections.abc import Collection, Mapping
from weakref import WeakSet

from mouse.impact.source_cache import SourceCache
from mouse.model.digests import Digests, existing
from mouse.model.edits import ChangeKind, Edit
from mouse.model.sources import without_implied
from mouse.project.digests import FileState
from mouse.project.names import storable
from mouse.project.threads import in_thread
from mouse.project.tree import EVERYTHING, Tree

States = Mapping[str, FileState | None]


class Changes:
    """How the files differ from the moment that it was made."""

    def __init__(self, files: "Files") -> None:
        self._files = files
        self.before: dict[str, FileState | None] = {}  # of the paths whose state is now another

    def kinds(self) -> dict[str, ChangeKind]:
        before, now = self.before, self._files.digests
        return {
            path: "deleted" if path not in now else "modified" if before[path] else "added"
            for path in self._files.changed_from(digests_of(before))
        }

    def take(self) -> dict[str, FileState | None]:
        """Returns `before`, and tracks from this moment instead."""
        before, self.before = self.before, {}
        return before

    def edits(self) -> list[Edit]:
        return self._files.edits_from(digests_of(self.before))


class Files:
    def __init__(self, tree: Tree, sources: SourceCache, states: dict[str, FileState]) -> None:
        self.tree = tree
        self.sources = sources
        self.states = states
        self.digests = {path: state.digest for path, state in states.items()}
        self.generation = 0  # rises with each change of content
        self._folders: set[str] = set()  # that hold, or once held, a path of `states`
        self._trackers: WeakSet[Changes] = WeakSet()
        self._scanning = asyncio.Lock()
        self._read_during_scan: set[str] | None = None
        self._is_including = False
        for path in states:
            self._note_folders_of(path)

    def track(self) -> Changes:
        self._trackers.add(changes := Changes(self))
        return changes

    def changed_from(self, old: Digests) -> list[str]:
        """Which of these paths have other content now."""
        changed = [path for path, digest in old.items() if digest != self.digests.get(path)]
        return without_implied(changed, existing(old), self.digests)

    def edits_from(self, old: Digests) -> list[Edit]:
        return self.sources.edits(existing(old), self.digests, self.changed_from(old))

    async def compare_ahead(self, old: Digests) -> None:
        """Does the parsing for `edits_from`."""
        changed = self.changed_from(old)
        new = {path: self.digests[path] for path in changed if path in self.digests}
        await self.sources.compare_ahead(existing(old), new, changed)

    def is_quick(self, paths: Collection[str]) -> bool:
        """Whether `look` will read these at once, without waiting."""
        return not self._is_including and self.tree.are_few_small_files(paths, self._folders)

    async def look(self, paths: Collection[str], *, include: bool = False) -> States:
        """What is on disk at these paths, where that is news. Take it in before any `await`.

        `include` has the tree track the paths from now on, although they are ignored.
        """
        if self.is_quick(paths) and not include:
            return self._read(paths)
        # One scan at a time, or an earlier one could end later and bring old content back.
        async with self._scanning:
            self._read_during_scan, self._is_including = set(), include
            try:
                self.tree.include(paths if include else ())
                found = await self._scan(paths, asks_git=True)
                overtaken = self._read_during_scan & found.keys()
            finally:
                self._read_during_scan, self._is_including = None, False
        others = {path: state for path, state in found.items() if path not in overtaken}
        return {**others, **self._read(overtaken)}

    async def changed_on_disk(self) -> list[str]:
        """Waits for neither git nor another scan, so it may name a file that has just been read."""
        return self.differing(await self._scan(EVERYTHING, asks_git=False))

    def differing(self, found: States) -> list[str]:
        digests = {path: state.digest for path, state in found.items() if state}
        changed = [path for path in found if digests.get(path) != self.digests.get(path)]
        return without_implied(changed, self.digests, digests)

    def take_in(self, found: States) -> list[str]:
        """Returns the files whose content changed."""
        changed, trackers = self.differing(found), list(self._trackers)
        for path, state in found.items():
            for tracker in trackers:
                if tracker.before.setdefault(path, self.states.get(path)) == state:
                    del tracker.before[path]
            if state:
                self.states[path], self.digests[path] = state, state.digest
                self._note_folders_of(path)
            elif path in self.states:
                del self.states[path], self.digests[path]
        self.generation += bool(changed)
        return changed

    def _read(self, paths: Collection[str]) -> States:
        found = self.tree.look(paths, self.states, known_folders=self._folders)
        if self._read_during_scan is not None:
            self._read_during_scan.update(map(storable, found))
        return _news_in(found, self.states)

    async def _scan(self, paths: Collection[str], *, asks_git: bool) -> States:
        tree, known, named, stop = self.tree, dict(self.states), list(paths), threading.Event()
        try:
            return await in_thread(
                lambda: _news_in(tree.look(named, known, stop=stop, asks_git=asks_git), known)
            )
        finally:
            stop.set()

    def _note_folders_of(self, path: str) -> None:
        while (path := path.rpartition("/")[0]) and path not in self._folders:
            self._folders.add(path)


def digests_of(states: States) -> dict[str, str | None]:
    return {path: state.digest if state else None for path, state in states.items()}


def _news_in(found: States, known: States) -> States:
    return {storable(path): state for path, state in found.items() if state != known.get(path)}
