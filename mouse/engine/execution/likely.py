"""One suite's part of a likely wave, and the traces that aim the next."""

from dataclasses import replace
from functools import partial

from mouse.engine.executor.time_limits import early_limit_s
from mouse.engine.failures.findings import Findings
from mouse.engine.planning.selection import aim
from mouse.engine.results.report import SuiteRun
from mouse.engine.workspace.suite import Bench
from mouse.engine.workspace.workspace import Workspace
from mouse.model.edits import Edit
from mouse.model.errors import MouseError
from mouse.model.jobs import Job, job_for
from mouse.model.outcomes import Outcome, RunResult, Target
from mouse.runners.protocol import Listener

# A likely wave that takes longer than this only keeps the settled one waiting.
BUDGET_MS = 10_000
_STALL_LIMIT_S = 60.0
_FAILURES_TRIED_AGAIN = 50


class LikelyRun:
    def __init__(self, workspace: Workspace, bench: Bench, edits: list[Edit]) -> None:
        self._workspace = workspace
        self._bench = bench
        self.findings = Findings(workspace, bench, is_booked=False)
        self.tests: list[Target] = []
        self.estimate_ms = 0.0
        aimed = aim(workspace, bench, edits)
        bench.stale_traces.update(test.key for test in aimed)
        failing = bench.account.failing[:_FAILURES_TRIED_AGAIN] if aimed else []
        for test in dict.fromkeys([*aimed, *(record.target for record in failing)]):
            record = bench.account.records.get(test.key)
            if self.estimate_ms < BUDGET_MS and test.file in workspace.files.digests:
                self.tests.append(test)
                self.estimate_ms += record.duration_ms if record else 0

    async def run(self, listener: Listener) -> SuiteRun:
        bench = self._bench
        result = await _run_warm(self._workspace, bench, job_for(self.tests), listener)
        records = self.findings.provisional_records(result)
        bench.provisional = {record.key: record for record in records}
        # A test that failed stopped early, and will go further once it is mended.
        bench.keep_traces(
            {o.key: o.trace for o in result.outcomes if o.trace is not None and not o.failed}
        )
        return SuiteRun(
            bench=bench,
            records=records,
            errors=[error for error in result.errors if error.type != "timeout"],
            warnings=result.warnings,
            raw_output=result.raw_output,
            exit_code=result.exit_code,
            build_status=result.build_status,
            duration_ms=result.duration_ms,
            files=sorted({record.file for record in records}),
        )


async def _run_warm(workspace: Workspace, bench: Bench, job: Job, listener: Listener) -> RunResult:
    warm = bench.runner.warm
    job = replace(
        job,
        hang_limit_s=partial(early_limit_s, bench),
        stall_s=_STALL_LIMIT_S,
        is_likely=True,
    )
    try:
        if warm:
            return await warm.run(job, workspace.files, listener)
        return await bench.runner.run(job, listener)
    except MouseError:
        return RunResult()  # the settled wave will meet the same fault, and report it


def untraced(bench: Bench) -> list[Target]:
    traces = bench.traces
    if not bench.kind.traces:
        return []
    return [
        record.target
        for key, record in bench.account.records.items()
        if record.passed and not record.failed and (key not in traces or key in bench.stale_traces)
    ]


async def refresh_traces(workspace: Workspace, bench: Bench, listener: Listener) -> None:
    """Trace the tests that lack one. What is done stands, if this is cancelled."""
    tests = untraced(bench)
    traces: dict[str, list[str]] = {}

    def finished(outcome: Outcome) -> None:
        # It passes cold, so whatever it says here would be a false alarm: aim nothing at it.
        traces[outcome.key] = [] if outcome.failed else outcome.trace or []

    try:
        result = await _run_warm(
            workspace,
            bench,
            replace(job_for(tests), trace=True),
            replace(listener, finished=finished),
        )
        if result.complete or not traces:
            traces = {test.key: [] for test in tests} | traces
    finally:
        bench.keep_traces(traces)
