"""The engine with no daemon: `mouse run`, `mouse affected`, and the last known status."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace

from mouse.engine.coverage.merge import CoverageOptions
from mouse.engine.execution.cold import Plan
from mouse.engine.execution.observer import RunObserver
from mouse.engine.execution.run import RunCoordinator
from mouse.engine.options import RunOptions, edits_for
from mouse.engine.planning.pending import enqueue_changes, enqueued_digests, failing_now
from mouse.engine.planning.selection import prioritize, settling
from mouse.engine.results import status
from mouse.engine.results.archive import keep_run
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.edits import Edit
from mouse.model.errors import MouseError
from mouse.model.jobs import Selection
from mouse.model.report import Affected, AffectedSuite, Report, StatusReport
from mouse.model.sources import differences
from mouse.present.phrases import counted, listed
from mouse.project.paths import is_under
from mouse.store.disposables import is_time_to_sweep

_LIKELY_TESTS_SHOWN = 50
_RUNNER_STARTED_S = 0.1


def last_known_status(workspace: Workspace) -> StatusReport:
    _look_around(workspace)
    changed = differences(enqueued_digests(workspace), workspace.files.digests)
    is_stale = changed or any(runtime.environment_moved() for runtime in workspace.runtimes)
    return status.status_report(
        workspace,
        "none" if is_stale else status.enqueued_depth(workspace),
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


async def run(
    workspace: Workspace, options: RunOptions, observer: RunObserver, *, is_alone: bool
) -> Report:
    """`is_alone` says that no daemon runs, whose environment the standing results are for."""
    _look_around(workspace)
    runtimes = _chosen(workspace, options)
    edits = edits_for(workspace, options)
    coordinator = RunCoordinator(workspace, observer)
    # A request's own command still shares the databases and ports of the project's suites.
    async with coordinator.holding(workspace.runtimes if options.request else runtimes):
        workspace.rescan()
        is_whole = (
            options.everything
            and not (options.filter or options.within)
            and runtimes == workspace.runtimes
        )
        enqueue_changes(
            workspace, examine=is_alone, whole="a full run was asked for" if is_whole else None
        )
        plans = {
            runtime: plan
            for runtime in runtimes
            if (plan := _plan(workspace, runtime, options, edits))
        }
        if not is_alone:
            plans = {b: replace(p, is_a_guest=b.suite.when != "manual") for b, p in plans.items()}
        # Work for the wait while the runner starts, rather than for after its end.
        asyncio.get_running_loop().call_later(_RUNNER_STARTED_S, Report.model_rebuild)
        completed = await coordinator.cold(
            plans, [edit.path for edit in edits], _coverage_options(workspace, options)
        )
    report = completed.report
    deferred = [runtime.suite.name for runtime in workspace.runtimes if runtime not in runtimes]
    if deferred and not (options.suites or options.request):
        report.warnings.append(f"Not run without --suite: {listed(deferred)}.")
    if options.coverage and options.is_narrowed:
        report.warnings.append("Coverage was not measured: that takes a run of every test.")
    failing = sum(len(runtime.store.failing) for runtime in runtimes if runtime not in plans)
    if failing:
        report.warnings.append(f"{counted(failing, 'test')} failed earlier; try --only-failed.")
    if plans:
        keep_run(workspace, report, completed.parts)
        workspace.prune()
        if is_alone and is_time_to_sweep(workspace.state):
            workspace.sweep()
    return report


def affected(workspace: Workspace, options: RunOptions) -> Affected:
    _look_around(workspace)
    runtimes = _chosen(workspace, options)
    edits = edits_for(workspace, options)
    suites = [
        _describe(workspace, runtime, plan.selection, edits)
        for runtime in runtimes
        if (plan := _plan(workspace, runtime, options, edits))
    ]
    return Affected(
        changed_files=[edit.path for edit in edits],
        test_suites=suites,
        total_tests=sum(suite.test_count for suite in suites),
        estimated_total_time_ms=sum(suite.estimated_time_ms for suite in suites),
        deferred_suites=[
            runtime.suite.name for runtime in workspace.runtimes if runtime not in runtimes
        ],
    )


def _coverage_options(workspace: Workspace, options: RunOptions) -> CoverageOptions | None:
    settings = workspace.settings
    is_full = options.everything and not (options.request or options.suites)
    if options.is_narrowed or not (options.coverage or (settings.coverage and is_full)):
        return None
    threshold = settings.coverage_threshold if options.threshold is None else options.threshold
    return CoverageOptions(threshold=threshold, since=options.since, is_a_gate=True)


def _look_around(workspace: Workspace) -> None:
    workspace.rescan()
    workspace.configure()


def _chosen(workspace: Workspace, options: RunOptions) -> list[SuiteRuntime]:
    if options.request:
        from mouse.engine.requests import runtimes_for

        return runtimes_for(workspace, options.request)
    if workspace.problem:
        raise workspace.problem
    known = {label for b in workspace.runtimes for label in (b.suite.name, b.suite.type)}
    if unknown := sorted(set(options.suites) - known):
        raise MouseError(
            f"there is no suite {unknown[0]!r}", hint=f"name one of {listed(sorted(known), 20)}"
        )
    if options.suites:
        return [b for b in workspace.runtimes if {b.suite.name, b.suite.type} & {*options.suites}]
    return (
        workspace.runtimes
        if options.everything or options.only_failed
        else status.audited(workspace)
    )


def _plan(
    workspace: Workspace, runtime: SuiteRuntime, options: RunOptions, edits: list[Edit]
) -> Plan | None:
    tests = None
    if options.everything:
        selection = Selection(whole="everything was asked for")
    elif options.coverage and not options.is_narrowed:
        selection = Selection(whole="coverage was asked for")
    elif options.only_failed:
        selection = failing_now(runtime)
        failing = runtime.store.failing
        if all(r.finding and r.finding.fails_alone and r.key != r.file for r in failing):
            tests = tuple(record.target for record in failing)
    else:
        selection = settling(workspace, runtime, edits)
        if options.names_only_suites and status.is_deferred(runtime):
            selection.add(runtime.store.pending or Selection(whole="it has never run"))
        if selection:
            selection.add(failing_now(runtime))
            selection.add(_changed_since_observed(workspace, runtime))
    if options.within:
        files = runtime.index.test_files if selection.whole else selection.files
        kept = (file for file in files if any(is_under(file, path) for path in options.within))
        selection, tests = Selection(files=dict.fromkeys(kept, "it was chosen")), None
    if not selection:
        return None
    if selection.files.keys() >= runtime.index.test_files and runtime.store.state.whole_at < 0:
        selection.whole = selection.whole or "no test file has yet been observed in a cold run"
    return Plan(
        selection=selection,
        tests=tests,
        filter=options.filter,
        timeout_s=options.timeout_s,
        backoff_s=options.backoff_s,
        builds=options.builds,
        is_request=bool(options.request),
        since=options.since,
    )


def _changed_since_observed(workspace: Workspace, runtime: SuiteRuntime) -> Selection:
    digests, observed_at = workspace.files.digests, runtime.store.observed_at
    files = [file for file, digest in observed_at.items() if digests.get(file, digest) != digest]
    return Selection(files=dict.fromkeys(files, "it has changed since it was last observed"))


def _describe(
    workspace: Workspace, runtime: SuiteRuntime, selection: Selection, edits: list[Edit]
) -> AffectedSuite:
    reasons = {f: r for f, r in sorted(selection.files.items()) if f in workspace.files.digests}
    if selection.whole:
        reasons = dict.fromkeys(sorted(runtime.index.test_files), selection.whole) | reasons
    count, estimate_ms = runtime.estimate(None if selection.whole else reasons)
    scans = workspace.graph().scans
    count += sum(
        scans[f].test_count for f in reasons if f in scans and f not in runtime.store.usage
    )
    likely = list(prioritize(workspace, runtime, edits).items())[:_LIKELY_TESTS_SHOWN]
    reasoning = selection.whole or listed(list(dict.fromkeys(reasons.values())))
    return AffectedSuite(
        name=runtime.suite.name,
        type=runtime.suite.type,
        framework=runtime.suite.runner,
        files=list(reasons),
        test_count=count,
        estimated_time_ms=round(estimate_ms),
        reasoning=f"the whole suite, because {reasoning}" if selection.whole else reasoning,
        reasons=reasons,
        likely_tests={test.test_id: reason for test, reason in likely},
    )
