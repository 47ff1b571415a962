"""The project's files as the engine last saw them."""

from collections.abc import Iterable, Mapping
from weakref import WeakSet

from mouse.impact.source_cache import SourceCache
from mouse.model.edits import ChangeKind, Edit
from mouse.model.sources import Snapshot, without_implied
from mouse.project.digests import FileState
from mouse.project.names import storable
from mouse.project.tree import Tree

States = Mapping[str, FileState | None]
Digests = Mapping[str, str | None]

_SNAPSHOTS_FOLLOWED = 8


class Changes:
    """How the files differ from the moment that it was made."""

    def __init__(self, files: "Files") -> None:
        self._files = files
        self.before: dict[str, FileState | None] = {}  # of the paths whose state has moved

    def kinds(self) -> dict[str, ChangeKind]:
        before, now = self.before, self._files.digests
        return {
            path: "deleted" if path not in now else "modified" if before[path] else "added"
            for path in self._files.changed_from(digests_of(before))
        }

    def edits(self) -> list[Edit]:
        return self._files.edits_from(digests_of(self.before))


class Files:
    def __init__(self, tree: Tree, sources: SourceCache, states: dict[str, FileState]) -> None:
        self.tree = tree
        self.sources = sources
        self.states = states
        self.digests = {path: state.digest for path, state in states.items()}
        self.generation = 0  # rises with each change of content
        # By id, the latest asked for last; each with the paths that may differ from it.
        self._followed: dict[int, tuple[Snapshot, set[str]]] = {}

        self._trackers: WeakSet[Changes] = WeakSet()

    def track(self) -> Changes:
        self._trackers.add(changes := Changes(self))
        return changes

    def changed_from(self, old: Digests) -> list[str]:
        """Which of these paths have other content now."""
        changed = [path for path, digest in old.items() if digest != self.digests.get(path)]
        return without_implied(changed, existing(old), self.digests)

    def edits_from(self, old: Digests) -> list[Edit]:
        return self.sources.edits(existing(old), self.digests, self.changed_from(old))

    def changed_since(self, snapshot: Snapshot) -> list[str]:
        """Only the first call for a snapshot looks at every file, so it must never change."""
        followed = self._followed.pop(id(snapshot), None)
        suspects = followed[1] if followed else dict(snapshot.items() ^ self.digests.items())
        changed = {path for path in suspects if snapshot.get(path) != self.digests.get(path)}
        self._followed[id(snapshot)] = snapshot, changed
        if len(self._followed) > _SNAPSHOTS_FOLLOWED:
            del self._followed[next(iter(self._followed))]
        return without_implied(changed, snapshot, self.digests)

    def edits_since(self, snapshot: Snapshot) -> list[Edit]:
        return self.sources.edits(snapshot, self.digests, self.changed_since(snapshot))

    def look(self, paths: Iterable[str]) -> States:
        """What is on disk at these paths. Nothing is taken in yet."""
        return {storable(path): state for path, state in self.tree.look(paths, self.states).items()}

    def differing(self, found: States) -> list[str]:
        digests = {path: state.digest for path, state in found.items() if state}
        changed = [path for path in found if digests.get(path) != self.digests.get(path)]
        return without_implied(changed, self.digests, digests)

    def take_in(self, found: States) -> list[str]:
        """Returns the files whose content changed."""
        changed = self.differing(found)
        folders = [path for path in found if path.endswith("/")]
        for path, state in found.items():
            for tracker in self._trackers:
                tracker.before.setdefault(path, self.states.get(path))
            if state:
                self.states[path], self.digests[path] = state, state.digest
            elif path in self.states:
                del self.states[path], self.digests[path]
        for _, suspects in self._followed.values():
            suspects.update(changed, folders)
        self.generation += bool(changed)
        return changed


def digests_of(states: States) -> dict[str, str | None]:
    return {path: state.digest if state else None for path, state in states.items()}


def existing(digests: Digests) -> dict[str, str]:
    return {path: digest for path, digest in digests.items() if digest}
