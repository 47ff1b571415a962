"""The project's files as the engine last saw them."""

from collections import deque
from collections.abc import Iterable, Mapping

from mouse.impact.library import Library
from mouse.model.edits import Edit
from mouse.model.sources import Snapshot, differences
from mouse.project.digests import FileState
from mouse.project.names import storable
from mouse.project.tree import Tree

States = Mapping[str, FileState | None]

_SNAPSHOTS_FOLLOWED = 8


class Files:
    def __init__(self, tree: Tree, library: Library, states: dict[str, FileState]) -> None:
        self.tree = tree
        self.library = library
        self.states = states
        self.digests = {path: state.digest for path, state in states.items()}
        self.generation = 0  # rises with each change of content
        # Each with the paths that may differ from it.
        self._followed: deque[tuple[Snapshot, set[str]]] = deque(maxlen=_SNAPSHOTS_FOLLOWED)

    def edits_since(self, snapshot: Snapshot) -> list[Edit]:
        """Only the first call for a snapshot looks at every file, so it must never change."""
        suspects = next((paths for known, paths in self._followed if known is snapshot), None)
        if suspects is None:
            suspects = set(differences(snapshot, self.digests))
            self._followed.append((snapshot, suspects))
        suspects -= {path for path in suspects if snapshot.get(path) == self.digests.get(path)}
        return self.library.edits(snapshot, self.digests, sorted(suspects))

    def look(self, paths: Iterable[str]) -> States:
        """What is on disk at these paths. Nothing is taken in yet."""
        return {storable(path): state for path, state in self.tree.look(paths, self.states).items()}

    def differing(self, found: States) -> list[str]:
        return sorted(
            path
            for path, state in found.items()
            if (state and state.digest) != self.digests.get(path)
        )

    def take_in(self, found: States) -> list[str]:
        """Returns the files whose content changed."""
        changed = self.differing(found)
        for path, state in found.items():
            if state:
                self.states[path], self.digests[path] = state, state.digest
            elif path in self.states:
                del self.states[path], self.digests[path]
        for _, suspects in self._followed:
            suspects.update(changed)
        self.generation += bool(changed)
        return changed
