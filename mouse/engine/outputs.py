"""Tells files that tests write from files that people save while the tests run."""

import posixpath
from collections import Counter
from typing import Literal

from mouse.engine.booking import save_states
from mouse.engine.workspace import Workspace
from mouse.impact.languages import language_of
from mouse.project.digests import FileState
from mouse.project.paths import folder_of
from mouse.project.settings import SETTINGS_FILES

# A subprocess writes unobserved. What changes under so many runs in a row is taken for its work.
# A file that tests read needs more: its last runs follow a pause, in which a person's saves show.
_RUNS_IN_A_ROW = 2
_RUNS_IN_A_ROW_IF_READ = 4

Ending = Literal["verdict", "audit"] | None  # None unless it was a cold run, and ran to its end


class Outputs:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._before: dict[str, FileState] | None = None
        self._written: set[str] = set()
        self._streaks: Counter[str] = Counter()  # by path, and by kind for new files
        self._rewrites: Counter[str] = Counter()  # the same, for writes that changed nothing
        self._guessed: set[str] = set()
        # Saves that a look around a run found before the watcher did. Subscribers are still told.
        self.unposted: set[str] = set()

    def begin(self) -> None:
        self._before = dict(self._workspace.files.states)
        self._written = set()

    def wrote(self, path: str) -> None:
        self._written.add(path)

    def is_written(self, path: str) -> bool:
        """Whether the run under way was seen to write it, or is known to."""
        return self._before is not None and (
            self.was_written(path) or not self._guessed.isdisjoint(self._names_of(path))
        )

    def is_suspect(self, path: str) -> bool:
        """Whether the next runs will show if it is an output."""
        return self._streaks[path] >= _RUNS_IN_A_ROW

    def was_written(self, path: str) -> bool:
        """Whether the latest run was seen to write it, or to move or remove its folder."""
        while path != "." and path not in self._written:
            path = folder_of(path)
        return path != "."

    def is_input(self, path: str) -> bool:
        """Whether a change to it is surely somebody's save."""
        return not self.is_written(path) and (self._is_code(path) or self._is_read(path))

    def saved_between_runs(self, paths: list[str]) -> None:
        if self._before is None:
            for path in paths:
                for name in (path, _kind_of(path)):
                    del self._streaks[name], self._rewrites[name]
                    self._guessed.discard(name)

    def end(self, ending: Ending) -> tuple[list[str], list[str]]:
        """What the run wrote, now booked with nothing owed; and what else changed under it."""
        before, files = self._before or {}, self._workspace.files
        found = self._workspace.rescan()
        moved = {path for path, _ in before.items() ^ files.states.items()}
        written: list[str] = []
        changed: list[str] = []
        streaks: Counter[str] = Counter()
        rewrites: Counter[str] = Counter()
        for path in sorted(moved):
            old, new = before.get(path), files.states.get(path)
            is_output = self.is_written(path)
            if old and new and old.digest == new.digest:
                if old.stamp.rstrip("?") == new.stamp.rstrip("?"):
                    continue
                rewrites[path] = max(self._rewrites[path], self._streaks[path]) + 1
                is_output |= rewrites[path] >= _RUNS_IN_A_ROW
            elif not is_output and (needed := self._runs_needed(path)):
                names = self._names_of(path)
                streak = max(self._streaks[name] for name in names) + 1
                streaks |= Counter(dict.fromkeys(names, streak))
                if is_output := streak >= needed:
                    self._guessed.update(names)
                    _log_output(path)
            (written if is_output else changed).append(path)
        # Any other run may have left the writer out, so only a verdict breaks a streak.
        self._streaks = streaks if ending else self._streaks | streaks
        self._rewrites |= rewrites
        self._check_guesses([path for path in written if not self.was_written(path)], ending)
        self._before = None
        self.unposted |= set(found) - set(written)
        # One that was saved just before the run, and that the run then wrote, is still a change.
        booked = self._workspace.booked
        save_states(self._workspace, [p for p in written if _same(booked.get(p), before.get(p))])
        return written, changed

    def _check_guesses(self, guessed: list[str], ending: Ending) -> None:
        """A guess can be wrong. The audit, which waits until people have stopped saving, tells."""
        if ending == "audit":
            self._guessed &= {name for path in guessed for name in self._names_of(path)}
        elif guessed:
            with self._workspace.ledger.atomically():
                self._workspace.ledger.advance({})  # which makes an audit due

    def _runs_needed(self, path: str) -> int | None:
        """None if no streak would do: steady saves must never be taken for output."""
        if not self.is_input(path):
            return _RUNS_IN_A_ROW
        workspace = self._workspace
        if self._is_code(path) and path not in workspace.ledger.inputs():  # it is not ignored
            return None
        spawns = any(used.spawns for b in workspace.benches for used in b.account.usage.values())
        return _RUNS_IN_A_ROW_IF_READ if spawns else None

    def _names_of(self, path: str) -> list[str]:
        is_known = path in (self._before or {}) or self._is_code(path) or self._is_read(path)
        return [path] if is_known else [path, _kind_of(path)]

    def _is_code(self, path: str) -> bool:
        return bool(language_of(path) or path in SETTINGS_FILES) or any(
            bench.speaks(path) or bench.runner.is_config(path) for bench in self._workspace.benches
        )

    def _is_read(self, path: str) -> bool:
        return any(path in bench.knowledge.readers for bench in self._workspace.benches)


def _kind_of(path: str) -> str:
    """New outputs often have a new name each time."""
    return f"{path.partition('/')[0] if '/' in path else '.'}/*{posixpath.splitext(path)[1]}"


def _same(one: FileState | None, other: FileState | None) -> bool:
    return (one and one.digest) == (other and other.digest)


def _log_output(path: str) -> None:
    import structlog  # only here, since it would be a sixth of the start of every `mouse run`

    structlog.get_logger().info("taking a file for the tests' own output", file=path)
