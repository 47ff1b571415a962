"""The engine with no daemon: `mouse run`, `mouse affected`, and the last known status."""

import asyncio
from collections.abc import Iterator

from mouse.engine.options import resolve
from mouse.engine.planning.pending import stored_state
from mouse.engine.planning.plan import RequestedRun, RunOptions, SuitePlan
from mouse.engine.planning.requested import suite_plan
from mouse.engine.planning.selection import prepare_selection, prioritize
from mouse.engine.results.archive import keep_run
from mouse.engine.results.status import status_report
from mouse.engine.reuse.reuse import preview, why_not_recorded
from mouse.engine.reuse.trees import allows_reuse
from mouse.engine.session import Session
from mouse.engine.workspace.environment import has_moved
from mouse.engine.workspace.pruning import prune_caches, prune_history
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.report import Affected, AffectedSuite, Report, StatusReport
from mouse.present.phrases import counted, listed
from mouse.runners.process.priority import priorities
from mouse.store.disposables import is_time_to_sweep

_LIKELY_TESTS_SHOWN = 50
_RUNNER_STARTED_S = 0.1


def load(workspace: Workspace) -> None:
    asyncio.run(workspace.load())


def last_known_status(workspace: Workspace) -> StatusReport:
    load(workspace)
    asyncio.run(workspace.read_routes())
    changed = list(workspace.enqueued.differences())
    is_stale = any(has_moved(runtime.store.state) for runtime in workspace.runtimes)
    return status_report(
        workspace,
        "none" if is_stale else stored_state(workspace).depth,
        latest=workspace.runs.latest(),
        changed_files=changed if workspace.revisions.latest else None,
    )


def dependencies(workspace: Workspace) -> Iterator[str]:
    """Every file and folder that the last known status rests on."""
    root = workspace.root
    inside = [*workspace.files.digests, *workspace.revisions.inputs()]
    workspace.files.tree.visit(".", inside.append, inside.append)
    yield from (f"{root}/{path}" for path in inside)
    yield workspace.files.tree.ignore_files.index_file
    for folder in (root, *root.parents):
        yield from (f"{folder}/.gitignore", f"{folder}/.git/info/exclude")
    yield from (f"{workspace.state}/state.db{part}" for part in ("", "-wal"))
    for runtime in workspace.runtimes:
        yield from runtime.store.state.fingerprints


def request(workspace: Workspace, options: RunOptions) -> RequestedRun:
    load(workspace)
    return resolve(workspace, options)


async def run(session: Session, requested: RequestedRun) -> Report:
    workspace, options = session.workspace, requested.options
    # Work for the wait while the runner starts, rather than for after its end.
    asyncio.get_running_loop().call_later(_RUNNER_STARTED_S, Report.model_rebuild)
    completed = await session.execute(session.state().run_requested(requested).plan)
    session.state().step_ended()
    assert completed
    report, ran = completed.report, {part.runtime for part in completed.parts}
    chosen = list(map(workspace.runtime_named, requested.suites))
    if (deferred := _left_out(workspace, requested)) and not (options.suites or options.request):
        report.warnings.append(f"Not run without --suite: {listed(deferred)}.")
    if options.coverage and options.is_narrowed:
        report.warnings.append("Coverage was not measured: that takes a run of every test.")
    if failing := sum(len(runtime.store.failing) for runtime in chosen if runtime not in ran):
        report.warnings.append(f"{counted(failing, 'test')} failed earlier; try --only-failed.")
    if options.record:
        report.warnings += await _record(session, chosen)
    await session.publish()
    report.warnings += (note for runtime in chosen for note in runtime.take_notes())
    if ran:
        keep_run(workspace, report, completed.parts)
        await prune_history(workspace)
        if not options.is_beside_a_daemon and is_time_to_sweep(workspace.state):
            await prune_caches(workspace)
    return report


async def _record(session: Session, runtimes: list[SuiteRuntime]) -> list[str]:
    """Returns a warning for each suite that could have been recorded, and was not."""
    workspace, warnings = session.workspace, []
    why: str | None
    for runtime in (each for each in runtimes if each.kind.records):
        if runtime.identity != runtime.store.state.identity:
            why = "a daemon runs it in another environment"
        elif runtime.store.pending:
            why = "its run ended with an error, or files changed under it"
        elif not allows_reuse(workspace, runtime):
            why = '`selection` is "imports", or its command has a build step'
        else:
            with priorities.awaited():
                await session.record([runtime])
            why = await why_not_recorded(workspace, runtime)
        warnings += [f"The inputs of {runtime.suite.name} were not recorded: {why}."] if why else []
    return warnings


def affected(workspace: Workspace, options: RunOptions) -> Affected:
    requested = request(workspace, options)
    runtimes, edits = list(map(workspace.runtime_named, requested.suites)), requested.edits

    async def describe() -> list[AffectedSuite]:
        await prepare_selection(workspace, runtimes, edits)
        return [
            await _describe(workspace, runtime, plan, requested)
            for runtime in runtimes
            if (plan := suite_plan(workspace, runtime, requested))
        ]

    suites = asyncio.run(describe())
    return Affected(
        changed_files=[edit.path for edit in edits],
        test_suites=suites,
        total_tests=sum(suite.test_count for suite in suites),
        estimated_total_time_ms=sum(suite.estimated_time_ms for suite in suites),
        deferred_suites=_left_out(workspace, requested),
    )


def _left_out(workspace: Workspace, requested: RequestedRun) -> list[str]:
    names = (runtime.suite.name for runtime in workspace.runtimes)
    return [name for name in names if name not in requested.suites]


async def _describe(
    workspace: Workspace, runtime: SuiteRuntime, plan: SuitePlan, requested: RequestedRun
) -> AffectedSuite:
    edits, is_named = requested.edits, runtime.suite.name in requested.tests
    selection, reused, fall_back = await preview(workspace, runtime, plan)
    reasons = {f: r for f, r in sorted(selection.files.items()) if f in workspace.files.digests}
    if selection.whole:
        reasons = dict.fromkeys(sorted(runtime.index.test_files), selection.whole) | reasons
    count, estimate_ms = runtime.estimate(None if selection.whole else reasons, reused)
    scans = workspace.graph().scans
    count += sum(
        scans[f].test_count for f in reasons if f in scans and f not in runtime.store.usage
    )
    records = [r for r in runtime.store.records.values() if is_named and r.file in reasons]
    if plan.are_named and plan.tests:
        records = runtime.records_of(plan.tests)
        count, estimate_ms = len(records) or len(plan.tests), sum(r.duration_ms for r in records)
    start_up_ms = round(runtime.overhead_ms(count)) if count else 0
    likely = list(prioritize(workspace, runtime, edits).items())[:_LIKELY_TESTS_SHOWN]
    reasoning = selection.whole or listed(list(dict.fromkeys(reasons.values())))
    return AffectedSuite(
        name=runtime.suite.name,
        type=runtime.suite.type,
        framework=runtime.suite.runner,
        files=list(reasons),
        test_count=count,
        estimated_time_ms=round(estimate_ms) + start_up_ms,
        start_up_ms=start_up_ms,
        reasoning=f"the whole suite, because {reasoning}" if selection.whole else reasoning,
        reasons=reasons,
        fall_back=requested.fall_backs.get(runtime.suite.name, fall_back),
        tests=sorted(record.test_id for record in records),
        likely_tests={test.test_id: reason for test, reason in likely},
    )
