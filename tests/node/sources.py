"""A project's files as a warm path sees them, read from disk at each question."""

from mouse.model.edits import ChangeKind, Edit
from mouse.model.sources import Snapshot, differences
from tests.harness import Project


class DiskSources:
    def __init__(self, project: Project, ignored: str = "") -> None:
        self.project = project
        self._ignored = ignored

    @property
    def digests(self) -> Snapshot:
        files = self.project.tree().items()
        return {path: repr(content) for path, content in files if content and path != self._ignored}

    def track(self) -> "DiskChanges":
        return DiskChanges(self)


class DiskChanges:
    def __init__(self, sources: DiskSources) -> None:
        self._sources = sources
        self._before = sources.digests

    def kinds(self) -> dict[str, ChangeKind]:
        before, now = self._before, self._sources.digests
        return {
            path: "deleted" if path not in now else "modified" if path in before else "added"
            for path in differences(before, now)
        }

    def edits(self) -> list[Edit]:
        raise AssertionError("comparing sources would keep the first failure waiting")
