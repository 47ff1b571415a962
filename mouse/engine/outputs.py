"""Tells files that tests write from files that people save while the tests run."""

import posixpath
from collections import Counter

import structlog

from mouse.engine.booking import save_states
from mouse.engine.workspace import Workspace
from mouse.impact.languages import language_of
from mouse.project.digests import FileState
from mouse.project.paths import folder_of

log = structlog.get_logger()

# A subprocess writes unobserved. What changes under this many runs in a row is taken for its work.
_RUNS_IN_A_ROW = 2


class Outputs:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._before: dict[str, FileState] | None = None
        self._written: set[str] = set()
        self._streaks: Counter[str] = Counter()

    def begin(self) -> None:
        self._before = dict(self._workspace.files.states)
        self._written = set()

    def wrote(self, path: str) -> None:
        self._written.add(path)

    def is_written(self, path: str) -> bool:
        """Whether the run under way was seen to write it."""
        return self._before is not None and self.was_written(path)

    def was_written(self, path: str) -> bool:
        """Whether the latest run was seen to write it, or to move or remove its folder."""
        while path != "." and path not in self._written:
            path = folder_of(path)
        return path != "."

    def is_input(self, path: str) -> bool:
        """Whether a change to it is surely somebody's save."""
        if self.is_written(path):
            return False
        return bool(language_of(path)) or any(
            path in bench.knowledge.readers or bench.runner.is_config(path)
            for bench in self._workspace.benches
        )

    def saved_between_runs(self, paths: list[str]) -> None:
        if self._before is None:
            for path in paths:
                del self._streaks[path], self._streaks[_kind_of(path)]

    def end(self) -> tuple[list[str], list[str]]:
        """What the run wrote, now booked with nothing owed; and what else changed under it."""
        before, files = self._before or {}, self._workspace.files
        self._workspace.rescan()
        moved = {path for path, _ in before.items() ^ files.states.items()}
        written, changed = [], []
        streaks: Counter[str] = Counter()
        for path in sorted(moved):
            old, new = before.get(path), files.states.get(path)
            same_content = bool(old and new and old.digest == new.digest)
            if old and new and same_content and old.stamp.rstrip("?") == new.stamp.rstrip("?"):
                continue
            name = path if old else _kind_of(path)
            if same_content or not self.is_input(path):
                streaks[name] = streaks[path] = max(self._streaks[name], self._streaks[path]) + 1
            if self.is_written(path) or streaks[name] >= _RUNS_IN_A_ROW:
                written.append(path)
            else:
                changed.append(path)
            if streaks[name] == _RUNS_IN_A_ROW and not self.is_written(path):
                log.info("taking a file for the tests' own output", file=path)
        self._streaks |= streaks
        self._before = None
        # One that was saved just before the run, and that the run then wrote, is still a change.
        booked = self._workspace.booked
        save_states(self._workspace, [p for p in written if _same(booked.get(p), before.get(p))])
        return written, changed


def _kind_of(path: str) -> str:
    """New outputs often have a new name each time."""
    return f"{path.partition('/')[0] if '/' in path else '.'}/*{posixpath.splitext(path)[1]}"


def _same(one: FileState | None, other: FileState | None) -> bool:
    return (one and one.digest) == (other and other.digest)
