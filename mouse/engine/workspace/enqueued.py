"""The files as they were when changes were last turned into pending work."""

from collections.abc import Collection, Iterable

from mouse.engine.workspace.files import Files
from mouse.project.digests import FileState
from mouse.store.revisions import RevisionStore


class EnqueuedFiles:
    def __init__(self, revisions: RevisionStore, files: Files) -> None:
        """Make it while `files` holds just what is stored."""
        self._revisions = revisions
        self._files = files
        self.states: dict[str, FileState] = dict(files.states)
        self._suspects: set[str] = set()  # no other path differs from `files`

    def digest_of(self, path: str) -> str | None:
        return self.states[path].digest if path in self.states else None

    def differences(self) -> dict[str, str | None]:
        """The enqueued digest of each file whose content is now another."""
        old = {path: self.digest_of(path) for path in self._suspects}
        return {path: old[path] for path in self._files.changed_from(old)}

    def note(self, paths: Iterable[str]) -> None:
        self._suspects.update(paths)

    def save(self, paths: Collection[str] | None = None) -> None:
        """Store these files (None for all) as they are now. This makes no work pending."""
        now = self._files.states
        named = list(self._suspects if paths is None else paths)
        states = [(path, now.get(path)) for path in named if now.get(path) != self.states.get(path)]
        if states:
            with self._revisions.atomically():
                self._revisions.save_files(states)
        for path, state in states:
            if state:
                self.states[path] = state
            else:
                del self.states[path]
        self._suspects.difference_update(named)

    def reload(self) -> None:
        before, self.states = self.states, self._revisions.files()
        self._suspects.update(path for path, _ in before.items() ^ self.states.items())
