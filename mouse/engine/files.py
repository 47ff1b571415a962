"""The project's files as the engine last saw them."""

from collections.abc import Iterable, Mapping

from mouse.impact.library import Library
from mouse.model.edits import Edit
from mouse.model.sources import Snapshot
from mouse.project.digests import FileState
from mouse.project.names import storable
from mouse.project.tree import Tree

States = Mapping[str, FileState | None]


class Files:
    def __init__(self, tree: Tree, library: Library, states: dict[str, FileState]) -> None:
        self.tree = tree
        self.library = library
        self.states = states
        self.digests = {path: state.digest for path, state in states.items()}
        self.generation = 0  # rises with each change of content

    def edits_since(self, snapshot: Snapshot) -> list[Edit]:
        return self.library.edits(snapshot, self.digests)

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
        self.generation += bool(changed)
        return changed
