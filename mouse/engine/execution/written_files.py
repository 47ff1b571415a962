"""Tells files that tests write from files that people save while the tests run."""

import math
import os
import posixpath
import time
from collections import Counter
from collections.abc import Collection
from typing import Literal

from mouse.engine.execution.generated import GeneratedSources
from mouse.engine.workspace.files import Changes, digests_of
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.languages import language_of
from mouse.model.digests import existing
from mouse.model.sources import is_file, is_listing, without_implied
from mouse.project.inclusions import folders_above, is_loaded_by_convention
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
        self._changes: Changes | None = None  # under the run that is going on
        self.written: set[str] = set()  # as the probes of the latest run reported
        self._written_in: set[str] = set()  # the folders that hold those
        self._streaks: Counter[str] = Counter()  # by path, and by kind for new files
        self._rewrites: Counter[str] = Counter()  # the same, for writes that changed nothing
        self._guessed: set[str] = set()
        self._noticed: Counter[str] = Counter()  # changes during the run under way
        self._restored: Counter[str] = Counter()  # runs that changed a file and changed it back
        self._began_at = 0.0
        self._builders: set[SuiteRuntime] = set()  # whose commands have steps before the tests
        self._building: set[SuiteRuntime] = set()  # those of them whose tests are still to come
        self._built_at = 0.0
        self.generated = GeneratedSources()

    def begin(self, cold: Collection[SuiteRuntime] = ()) -> None:
        """`cold` are the suites whose own commands are about to run."""
        self._changes = self._workspace.files.track()
        self.written, self._written_in, self._noticed = set(), set(), Counter()
        self._began_at = time.time()
        stepped = (each for each in cold if each.has_steps or each.builds.configured)
        self._builders = set(filter(_may_write, stepped))
        self._building = set(self._builders)
        self._built_at = math.inf if self._building else 0

    def wrote(self, path: str) -> None:
        self.written.add(path)
        self._written_in.update([".", *folders_above(path)])

    def test_started(self, runtime: SuiteRuntime) -> None:
        if runtime in self._building:
            self._building.remove(runtime)
            self._built_at = math.inf if self._building else time.time()

    def is_from_build(self, changed_at: float) -> bool:
        """Whether the latest run's steps ran then, with its tests to come. 0 is for a deletion."""
        return changed_at < self._built_at < math.inf

    def is_built(self, path: str) -> bool:
        """Whether it is an ignored input that the latest run's own steps have made or removed."""
        workspace = self._workspace
        used = path if is_file(path) else folder_of(path)
        others = (runtime.index for runtime in workspace.runtimes if runtime not in self._builders)
        return (
            bool(self._built_at)
            and changed_at(workspace, path) < self._built_at
            and workspace.files.tree.is_ignored(path)
            and not is_loaded_by_convention(path)
            and not any(used in k.readers or used in k.loaders or used in k.listers for k in others)
        )

    def is_written(self, path: str) -> bool:
        """Whether a change to it during the run under way is left for the run's end to judge."""
        return self._changes is not None and (
            self._is_output(path) or self._restored[path] >= _RUNS_IN_A_ROW
        )

    def is_suspect(self, path: str) -> bool:
        """Whether the next runs will show if it is an output."""
        return self._streaks[path] >= _RUNS_IN_A_ROW

    def was_written(self, path: str) -> bool:
        """Whether the latest run was seen to write it, or to move or remove its folder."""
        if not is_file(path) and folder_of(path) in self._written_in:
            return not (is_listing(path) and self._has_save(path))
        while path != "." and path not in self.written:
            path = folder_of(path)
        return path != "."

    def is_input(self, path: str) -> bool:
        """Whether a change to it is surely somebody's save."""
        return not self.is_written(path) and (self._is_code(path) or self._is_read(path))

    def has_saved_code(self) -> bool:
        """Whether somebody has changed a source file under the run that is going on."""
        changed = self._noticed.keys() & (self._changes.kinds() if self._changes else ())
        return any(self._is_code(path) and self.is_input(path) for path in changed)

    def times_noticed(self, path: str) -> int:
        """During the latest run."""
        return self._noticed[path]

    def noticed(self, paths: list[str]) -> None:
        """These were taken in as saves."""
        if self._changes is not None:
            self._noticed.update(paths)
            return
        for path in paths:
            self.generated.forget(path)
            for name in (path, kind_of(path)):
                del self._streaks[name], self._rewrites[name], self._restored[name]
                self._guessed.discard(name)

    def end(self, ending: Ending) -> tuple[list[str], list[str]]:
        """Once the files have been read again: what the run wrote, and what else changed under it.

        The former are stored as enqueued, with no work pending for them.
        """
        assert self._changes
        before, files = self._changes.before, self._workspace.files
        moved, old_digests = set(before), existing(digests_of(before))
        self._find_generated([p for p in moved if old_digests.get(p) != files.digests.get(p)])
        self._restored.update(self._noticed.keys() - moved - files.digests.keys())  # came and went
        written = sorted(moved.difference(without_implied(moved, old_digests, files.digests)))
        changed: list[str] = []
        streaks: Counter[str] = Counter()
        rewrites: Counter[str] = Counter()
        for path in sorted(moved.difference(written)):
            old, new = before.get(path), files.states.get(path)
            is_output = self._is_output(path)
            if old and new and old.digest == new.digest:
                if old.stamp.rstrip("?") == new.stamp.rstrip("?"):
                    continue
                rewrites[path] = max(self._rewrites[path], self._streaks[path]) + 1
                is_output |= rewrites[path] >= _RUNS_IN_A_ROW
                self._restored[path] += path in self._noticed
            elif self._is_usually_restored(path):
                is_output = False  # so somebody has saved it since
                del self._rewrites[path]
            elif ending and not old and path.endswith("/") and not self._is_read(path[:-1]):
                is_output = True  # no probe reports the making of a folder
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
        guessed = [path for path in written if not self._guessed.isdisjoint(self._names_of(path))]
        self._check_guesses([path for path in guessed if not self.was_written(path)], ending)
        self._changes = None
        # One that was saved just before the run, and that the run then wrote, is still a change.
        enqueued = self._workspace.enqueued
        enqueued.save(
            [path for path in written if enqueued.digest_of(path) == old_digests.get(path)]
        )
        return written, changed

    def _is_output(self, path: str) -> bool:
        is_guessed = not self._guessed.isdisjoint(self._names_of(path))
        return is_guessed or self.was_written(path) or self.is_built(path)

    def _is_usually_restored(self, path: str) -> bool:
        is_kept = self._rewrites[path] > 0 and self.was_written(path)
        return is_kept and not self._workspace.files.tree.is_ignored(path)

    def _has_save(self, listing: str) -> bool:
        workspace = self._workspace
        return any(
            changed_at(workspace, path) > self._began_at
            and not (self.was_written(path) or path in self._written_in)
            for path in workspace.files.tree.ignored_in(listing)
        )

    def _find_generated(self, changed: list[str]) -> None:
        if not self._built_at:
            return
        times = {p: changed_at(self._workspace, p) for p in changed if not self._is_output(p)}
        offsets_s = {
            path: at - self._began_at
            for path, at in times.items()
            if self._began_at <= at < self._built_at and self._is_code(path)
        }
        for path in self.generated.after_run(offsets_s, saw_tests=not self._building):
            self._guessed.add(path)
            _log_output(path)

    def _check_guesses(self, guessed: list[str], ending: Ending) -> None:
        """A guess can be wrong. The audit, which waits until people have stopped saving, tells."""
        if ending == "audit":
            self._guessed &= {name for path in guessed for name in self._names_of(path)}
        elif guessed:
            with self._workspace.transaction():
                self._workspace.revisions.advance({})  # which makes an audit due

    def _runs_needed(self, path: str) -> int | None:
        """None if no streak would do: steady saves must never be taken for output."""
        if not self.is_input(path):
            return _RUNS_IN_A_ROW
        workspace = self._workspace
        if self._is_code(path) and not workspace.files.tree.is_ignored(path):
            return None
        is_opaque = any(r.starts_other_programs and _may_write(r) for r in workspace.runtimes)
        return _RUNS_IN_A_ROW_IF_READ if is_opaque else None

    def _names_of(self, path: str) -> list[str]:
        before = self._changes.before if self._changes else {}
        existed = before.get(path, self._workspace.files.states.get(path)) is not None
        is_known = existed or self._is_code(path) or self._is_read(path)
        return [path] if is_known else [path, kind_of(path)]

    def _is_code(self, path: str) -> bool:
        return bool(language_of(path) or path in SETTINGS_FILES) or any(
            runtime.speaks(path) or runtime.runner.is_config(path)
            for runtime in self._workspace.runtimes
        )

    def _is_read(self, path: str) -> bool:
        return any(path in runtime.index.readers for runtime in self._workspace.runtimes)


def changed_at(workspace: Workspace, path: str) -> float:
    """0 if it is gone. A listing changes with its folder."""
    try:
        return os.stat(workspace.root / (folder_of(path) if is_listing(path) else path)).st_ctime
    except OSError:
        return 0


def kind_of(path: str) -> str:
    """New outputs often have a new name each time."""
    return f"{path.partition('/')[0] if '/' in path else '.'}/*{posixpath.splitext(path)[1]}"


def _may_write(runtime: SuiteRuntime) -> bool:
    return bool(runtime.suite.build_command) or not runtime.runner.reference().only_reads


def _log_output(path: str) -> None:
    import structlog  # only here, since it would be a sixth of the start of every `mouse run`

    structlog.get_logger().info("taking a file for the tests' own output", file=path)
