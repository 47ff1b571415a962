"""Whether any file, tracked or not, has changed since the last full run."""

import asyncio
import math
import threading
import time
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress

from mouse.engine.execution.cold import ColdRun
from mouse.engine.execution.written_files import Outputs, kind_of
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.units import Compiler
from mouse.project.inclusions import folders_above
from mouse.project.stat_scan import FOLDER, changed_at, stat_scan
from mouse.project.threads import in_thread
from mouse.store.baseline import Baseline, LaterRuns, load, save

Stamps = Mapping[str, str]

_RUNS_REMEMBERED = 100
_CLOCK_TICK_S = 0.01  # by which a file's time may lag


class FullCheck:
    def __init__(self, workspace: Workspace, outputs: Outputs) -> None:
        self._workspace = workspace
        self._outputs = outputs
        self._start: asyncio.Task[Baseline] | None = None  # of the whole run under way
        self._whole_runs = 0  # rises when a whole run starts or ends
        self._latest_run = [0.0, 0.0]  # its start and end
        self._asking = asyncio.Lock()
        # The latest whole run's revision and suites. It is stored only some time after it ends.
        self._ended: tuple[int, list[str]] = -1, []

    @contextmanager
    def any_run(self, *, is_likely: bool) -> Iterator[None]:
        self._latest_run = [time.time() - _CLOCK_TICK_S, math.inf]
        try:
            yield
        finally:
            self._latest_run[1], workspace = time.time(), self._workspace
            revision = workspace.revisions.latest
            # After a save, a full run is due anyway.
            if not is_likely and any(
                runtime.ran_whole_at(revision) for runtime in workspace.runtimes
            ):
                later = load(LaterRuns, workspace.state)
                times = [*later.times, self._latest_run][-_RUNS_REMEMBERED:]
                written = sorted(self._outputs.written.union(later.written))
                with suppress(OSError):  # which only costs a full run
                    save(LaterRuns(times=times, written=written), workspace.state)

    @asynccontextmanager
    async def cold_run(self, runs: Collection[ColdRun]) -> AsyncIterator[None]:
        """Records the scan if any suite runs whole."""
        runtimes = [r.runtime for r in runs if r.files is None and not (r.tests or r.plan.filter)]
        if not runtimes:
            yield
            return
        self._whole_runs += 1
        revision = self._workspace.revisions.latest
        start = self._start = asyncio.create_task(self._scan_at_start(runtimes))
        try:
            yield
            before, after = await start, await self._scan()
            tracked = set(self._workspace.files.digests)
            is_opaque = any(map(_writes_unobserved, runs))
            baseline = await in_thread(self._conclude, before, after, tracked, is_opaque=is_opaque)
            await in_thread(save, baseline, self._workspace.state)
            save(LaterRuns(), self._workspace.state)
            self._ended = revision, [runtime.suite.name for runtime in runtimes]
        finally:
            start.cancel()
            self._start = None
            self._whole_runs += 1

    async def require_run_if_changed(self) -> bool:
        """True if a full run that has ended, or is under way, no longer counts."""
        async with self._asking:
            seen, is_outdated = None, False
            while seen != self._whole_runs:
                seen = self._whole_runs
                is_outdated = await self._is_outdated()
            if is_outdated:
                with self._workspace.transaction():
                    self._workspace.revisions.advance({})
                self._start = None
            return is_outdated

    async def _is_outdated(self) -> bool:
        workspace, start = self._workspace, self._start
        workspace.refresh()
        revision = workspace.revisions.latest
        done = {b.suite.name for b in workspace.audited if b.ran_whole_at(revision)}
        done.update(self._ended[1] if self._ended[0] == revision else ())
        if start:
            await asyncio.wait([start])
            if start.cancelled():
                return False  # the run has ended, so the caller asks again
            baseline = start.result()
        elif done:
            baseline = await in_thread(load, Baseline, workspace.state)
        else:
            return False  # every suite is due to run whole
        if not done.issubset(baseline.suites):
            return True
        return await in_thread(self._differs, baseline, await self._scan())

    async def _scan_at_start(self, runtimes: list[SuiteRuntime]) -> Baseline:
        workspace = self._workspace
        last, stamps = await in_thread(load, Baseline, workspace.state), await self._scan()
        tracked = set(workspace.files.digests)
        changed = await in_thread(lambda: set(self._changes(last, stamps)))
        if last.stamps and any(stamps.get(path, FOLDER) != FOLDER for path in changed - tracked):
            for runtime in runtimes:  # or a failure that they cause would be called flaky
                runtime.note_untracked_change()
        # The run has begun, and may have read one of these before it changed.
        began = self._latest_run[0] + _CLOCK_TICK_S
        late = await in_thread(
            lambda: {p: "" for p in stamps.keys() - tracked if changed_at(stamps[p]) > began}
        )
        kept = [] if changed else last.suites
        return Baseline(
            stamps=stamps | late,
            suites=sorted({*kept, *(runtime.suite.name for runtime in runtimes)}),
            generated=last.generated,
            unexplained=last.unexplained,
            written=last.written if kept else [],
        )

    def _conclude(
        self, before: Baseline, after: dict[str, str], tracked: set[str], *, is_opaque: bool
    ) -> Baseline:
        touched = {path for path, _ in before.stamps.items() ^ after.items()}
        written, expected = self._outputs.written, {*before.generated, *before.unexplained}
        # A save to a tracked file is found by its content.
        unseen = {p for p in touched if written.isdisjoint([p, *folders_above(p)])}
        saves = {
            path
            for path in unseen - tracked - expected
            if not self._may_be_output(path, before.stamps, after, expected, is_opaque=is_opaque)
        }
        return Baseline(
            stamps=after,
            suites=[] if saves else before.suites,
            written=sorted(after.keys() & {*written, *before.written, *(touched - unseen)}),
            generated=sorted(after.keys() & {*before.generated, *(unseen - saves)}),
            unexplained=sorted({*saves, *(kind_of(p) for p in saves if p not in before.stamps)}),
        )

    def _may_be_output(
        self, path: str, before: Stamps, after: Stamps, expected: set[str], *, is_opaque: bool
    ) -> bool:
        """For a change during the run that no probe reported."""
        if after.get(path, before.get(path)) == FOLDER:
            return True
        if not before.get(path):
            return is_opaque or kind_of(path) in expected
        return is_opaque and self._outputs.is_from_build(changed_at(after.get(path, "")))

    def _differs(self, baseline: Baseline, stamps: Stamps) -> bool:
        return any(self._changes(baseline, stamps))

    def _changes(self, baseline: Baseline, stamps: Stamps) -> Iterator[str]:
        """Those that are not the work of a run."""
        later = load(LaterRuns, self._workspace.state)
        written = {*baseline.written, *later.written, *self._outputs.written}
        holders = {folder for path in written for folder in folders_above(path)}
        generated = set(baseline.generated)
        kinds, runs = set(map(kind_of, generated)), [*later.times, self._latest_run]
        for path in {path for path, _ in baseline.stamps.items() ^ stamps.items()}:
            is_usual = (
                path in generated
                or (path not in baseline.stamps and kind_of(path) in kinds)
                or not written.isdisjoint(folders_above(path))
            )
            at = changed_at(stamps.get(path, ""))
            is_from_a_run = is_usual and any(start <= at <= end for start, end in runs)
            if not (is_from_a_run or path in written or path in holders):
                yield path

    async def _scan(self) -> dict[str, str]:
        stop = threading.Event()
        try:
            return await in_thread(stat_scan, self._workspace.files.tree, stop)
        finally:
            stop.set()


def _writes_unobserved(run: ColdRun) -> bool:
    seen = run.result.observations
    spawns = seen.spawning_modules or any(used.spawns for used in seen.usage.values())
    return (
        bool(spawns)
        or run.runtime.starts_other_programs
        or isinstance(run.runtime.runner, Compiler)
    )
