"""Which files differ from those that the last verdict was for. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from mouse.model.digests import existing
from mouse.model.sources import without_implied


class Change(NamedTuple):
    """A file's digests; None where it does not exist."""

    old: str | None
    new: str | None


@dataclass
class _File:
    verified: str | None  # at the last verdict
    running: str | None  # when the cold run under way began
    current: str | None
    batch: int = 0


class ChangeLog:
    def __init__(self) -> None:
        self._files: dict[str, _File] = {}
        self._batches = 0

    def add(self, changes: Mapping[str, Change]) -> None:
        self._batches += 1
        for path, (old, new) in changes.items():
            file = self._files.setdefault(path, _File(old, old, old))
            file.current, file.batch = new, self._batches
            self._drop_if_unchanged(path)

    def rebase(self, changes: Mapping[str, Change]) -> None:
        """Takes each `old` as verified, whatever the file held before."""
        for path, (old, new) in changes.items():
            self._files[path] = _File(old, old, new)
            self._drop_if_unchanged(path)

    def run_began(self) -> None:
        for file in self._files.values():
            file.running = file.current

    def run_finished(self) -> None:
        for path, file in list(self._files.items()):
            file.verified = file.running
            self._drop_if_unchanged(path)

    def since_verdict(self) -> dict[str, str | None]:
        """What each changed file held at the last verdict, the latest save first."""
        files = {path: file for path, file in self._files.items() if file.verified != file.current}
        old = {path: file.verified for path, file in files.items()}
        new = {path: file.current for path, file in files.items()}
        paths = without_implied(files, existing(old), existing(new))
        return {path: old[path] for path in sorted(paths, key=lambda path: -files[path].batch)}

    def contents(self) -> dict[str, str | None]:
        """What each changed file holds now."""
        return {path: f.current for path, f in self._files.items() if f.verified != f.current}

    def _drop_if_unchanged(self, path: str) -> None:
        file = self._files[path]
        if file.verified == file.running == file.current:
            del self._files[path]
