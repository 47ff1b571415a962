"""One suite's part of a likely run, and the traces by which the next one's tests are chosen."""

import time
from dataclasses import replace

from mouse.engine.executor.protocol import Executor
from mouse.engine.failures import false_alarms
from mouse.engine.failures.findings import Findings
from mouse.engine.planning.selection import prioritize
from mouse.engine.results.report import SuiteRun
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.edits import Edit
from mouse.model.errors import MouseError
from mouse.model.ids import is_within
from mouse.model.jobs import Job, job_for
from mouse.model.outcomes import WHOLE_COMMAND, Outcome, RunResult, Target
from mouse.model.records import FalseAlarm, Record
from mouse.present.phrases import listed
from mouse.project.paths import is_under
from mouse.runners.protocol import Listener

# A likely run that takes longer than this only keeps the settled one waiting.
BUDGET_MS = 10_000
_STALL_LIMIT_S = 60.0
_FAILURES_TRIED_AGAIN = 50
_AS_SKIPPED = {"failed": 0, "skipped": 1, "error_info": None}


class LikelyRun:
    def __init__(self, workspace: Workspace, runtime: SuiteRuntime, edits: list[Edit]) -> None:
        self._runtime = runtime
        self.findings = Findings(workspace, runtime, is_enqueued=False)
        self.tests: list[Target] = []
        self.estimate_ms = 0.0
        self._changes = workspace.files.track()
        prioritized = prioritize(workspace, runtime, edits)
        runtime.stale_traces.update(test.key for test in prioritized)
        failing = runtime.store.failing[:_FAILURES_TRIED_AGAIN] if prioritized else []
        tests = [*prioritized, *(record.target for record in failing)]
        if tests and workspace.focus.names:
            tests = _in_focus(workspace, runtime, tests)
        for test in dict.fromkeys(tests):
            if false_alarms.is_known(runtime.store.state, test.key):
                continue
            record = runtime.store.records.get(test.key)
            if self.estimate_ms < BUDGET_MS and test.file in workspace.files.digests:
                self.tests.append(test)
                self.estimate_ms += record.duration_ms if record else 0

    async def run(self, executor: Executor, listener: Listener) -> SuiteRun:
        runtime = self._runtime
        result = await self._without_false_alarms(executor, listener)
        records = await self.findings.provisional_records(result)
        runtime.provisional = {record.key: record for record in records}
        runtime.provisional_build_errors = [e for e in result.errors if e.type == "build_failure"]
        if result.complete and not (result.errors or result.stopped_early):
            runtime.removed_tests = _not_found(runtime, self.tests, records)
        # A test that failed stopped early, and will go further once it is fixed.
        runtime.keep_traces(
            {o.key: o.trace for o in result.outcomes if o.trace is not None and not o.failed}
        )
        return SuiteRun(
            runtime=runtime,
            records=records,
            errors=[error for error in result.errors if error.type != "timeout"],
            warnings=result.warnings,
            raw_output=result.raw_output,
            exit_code=result.exit_code,
            build_status=result.build_status,
            duration_ms=result.duration_ms,
            files=sorted({record.file for record in records}),
        )

    async def _without_false_alarms(self, executor: Executor, listener: Listener) -> RunResult:
        """A test that has given one may still run as part of its file, but its failure is not told."""
        runtime, state = self._runtime, self._runtime.store.state
        whole_files = {test.file for test in self.tests if test.key == test.file}
        told: list[Outcome] = []

        def is_hidden(outcome: Outcome) -> bool:
            return bool(outcome.failed) and false_alarms.is_known(state, outcome.key)

        def failed(outcome: Outcome) -> None:
            if not is_hidden(outcome):
                listener.failed(outcome)
                told.append(outcome)

        def finished(outcome: Outcome) -> None:
            listener.finished(
                outcome.model_copy(update=_AS_SKIPPED) if is_hidden(outcome) else outcome
            )

        job = replace(job_for(self.tests), skip_tests=false_alarms.to_skip(state, whole_files))
        runtime.likely_failures, began_at = None, time.time()
        try:
            result = await _run_warm(
                executor, runtime, job, replace(listener, failed=failed, finished=finished)
            )
        finally:
            false_alarms.note_likely_run(runtime, told, whole_files, self._changes, began_at)
        if hidden := [outcome.test_id for outcome in result.outcomes if is_hidden(outcome)]:
            result.outcomes = [outcome for outcome in result.outcomes if not is_hidden(outcome)]
            result.warnings.append(
                f"Left to the settled run, after false alarms: {listed(hidden)}."
            )
        return result


def _in_focus(workspace: Workspace, runtime: SuiteRuntime, likeliest: list[Target]) -> list[Target]:
    """Every test of the focus, and first those that are among the likeliest."""
    focus = workspace.focus
    chosen = list(focus.of(runtime.suite.name))
    groups = [test.test_id for test in chosen]

    def is_chosen(test: Target) -> bool:
        return (
            WHOLE_COMMAND in groups
            or any(is_under(test.file, folder) for folder in focus.folders)
            or any(test.file == group or is_within(test.test_id, group) for group in groups)
        )

    return [*filter(is_chosen, likeliest), *chosen]


def _not_found(runtime: SuiteRuntime, asked: list[Target], found: list[Record]) -> set[str]:
    """The failing tests that were asked for, and are no longer there."""
    names, reported = {test.key for test in asked}, {record.key for record in found}
    failing = (r for r in runtime.store.failing if r.key in names or r.file in names)
    missing = {record.key for record in failing} - reported
    return {key for key in missing if not false_alarms.is_known(runtime.store.state, key)}


async def _run_warm(
    executor: Executor, runtime: SuiteRuntime, job: Job, listener: Listener
) -> RunResult:
    job = replace(
        job,
        suite=runtime.suite.name,
        hang_limits=runtime.early_limits,
        stall_s=_STALL_LIMIT_S,
        is_likely=True,
    )
    try:
        return await executor.run(job, listener)
    except MouseError:
        return RunResult()  # the settled run will meet the same error, and report it


def untraced(runtime: SuiteRuntime) -> list[Target]:
    traces = runtime.traces
    if not runtime.kind.traces:
        return []
    return [
        record.target
        for key, record in runtime.store.records.items()
        if record.passed
        and not record.failed
        and (key not in traces or key in runtime.stale_traces or runtime.recent_tests.has(key))
        and not false_alarms.is_known(runtime.store.state, key)
    ]


async def refresh_traces(
    executor: Executor, runtime: SuiteRuntime, listener: Listener
) -> dict[str, FalseAlarm]:
    """Trace the tests that lack one. What is done is kept, if this is cancelled.

    Returns those that failed, by key.
    """
    tests = untraced(runtime)
    traces: dict[str, list[str]] = {}

    def finished(outcome: Outcome) -> None:
        # It passes cold, so whatever it says here would be a false alarm: never choose it.
        traces[outcome.key] = [] if outcome.failed else outcome.trace or []

    try:
        result = await _run_warm(
            executor,
            runtime,
            replace(job_for(tests), trace=True),
            replace(listener, finished=finished),
        )
        if result.complete or not traces:
            traces = {test.key: [] for test in tests} | traces
            runtime.recent_tests.clear()
    finally:
        runtime.keep_traces(traces)
    left_out = {r.file for k, r in runtime.store.records.items() if r.passed and k not in traces}
    whole_files = {test.file for test in tests} - left_out
    keys = {test.key for test in tests}
    return {
        outcome.key: false_alarms.suspect(outcome, whole_files)
        for outcome in result.outcomes
        if outcome.failed and outcome.key in keys
    }
