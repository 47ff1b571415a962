"""The engine with no daemon: `mouse run`, `mouse affected`, and the last known status."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace

from mouse.engine.coverage.merge import Demand
from mouse.engine.execution.cold import Plan
from mouse.engine.execution.observer import Audience
from mouse.engine.execution.run import Waves
from mouse.engine.options import Order, edits_for
from mouse.engine.planning.pending import book, booked_digests, failing_now
from mouse.engine.planning.selection import aim, settling
from mouse.engine.results import status
from mouse.engine.results.archive import keep_run
from mouse.engine.workspace.suite import Bench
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
    changed = differences(booked_digests(workspace), workspace.files.digests)
    is_stale = changed or any(bench.environment_moved() for bench in workspace.benches)
    return status.status_report(
        workspace,
        "none" if is_stale else status.booked_depth(workspace),
        latest=workspace.runs.latest(),
        changed_files=changed if workspace.ledger.tick else None,
    )


def grounds(workspace: Workspace) -> Iterator[str]:
    """Every file and folder that the last known status rests on."""
    root = workspace.root
    inside = [*workspace.files.digests, *workspace.ledger.inputs()]
    workspace.files.tree.visit(".", inside.append, inside.append)
    yield from (f"{root}/{path}" for path in inside)
    yield workspace.files.tree.ignore_files.index_file
    for folder in (root, *root.parents):
        yield from (f"{folder}/.gitignore", f"{folder}/.git/info/exclude")
    yield from (f"{workspace.state}/state.db{part}" for part in ("", "-wal"))
    for bench in workspace.benches:
        yield from bench.account.state.witnesses


async def run(workspace: Workspace, order: Order, audience: Audience, *, is_alone: bool) -> Report:
    """`is_alone` says that no daemon runs, whose environment the standing results are for."""
    _look_around(workspace)
    benches = _chosen(workspace, order)
    edits = edits_for(workspace, order)
    waves = Waves(workspace, audience)
    # A request's own command still shares the databases and ports of the project's suites.
    async with waves.holding(workspace.benches if order.request else benches):
        workspace.rescan()
        is_whole = (
            order.everything and not (order.filter or order.within) and benches == workspace.benches
        )
        book(workspace, examine=is_alone, whole="a full run was asked for" if is_whole else None)
        plans = {
            bench: plan for bench in benches if (plan := _plan(workspace, bench, order, edits))
        }
        if not is_alone:
            plans = {b: replace(p, is_a_guest=b.suite.when != "manual") for b, p in plans.items()}
        # Work for the wait while the runner starts, rather than for after its end.
        asyncio.get_running_loop().call_later(_RUNNER_STARTED_S, Report.model_rebuild)
        wave = await waves.cold(plans, [edit.path for edit in edits], _demand(workspace, order))
    report = wave.report
    deferred = [bench.suite.name for bench in workspace.benches if bench not in benches]
    if deferred and not (order.suites or order.request):
        report.warnings.append(f"Not run without --suite: {listed(deferred)}.")
    if order.coverage and order.is_narrowed:
        report.warnings.append("Coverage was not measured: that takes a run of every test.")
    failing = sum(len(bench.account.failing) for bench in benches if bench not in plans)
    if failing:
        report.warnings.append(f"{counted(failing, 'test')} failed earlier; try --only-failed.")
    if plans:
        keep_run(workspace, report, wave.parts)
        workspace.prune()
        if is_alone and is_time_to_sweep(workspace.state):
            workspace.sweep()
    return report


def affected(workspace: Workspace, order: Order) -> Affected:
    _look_around(workspace)
    benches = _chosen(workspace, order)
    edits = edits_for(workspace, order)
    suites = [
        _describe(workspace, bench, plan.selection, edits)
        for bench in benches
        if (plan := _plan(workspace, bench, order, edits))
    ]
    return Affected(
        changed_files=[edit.path for edit in edits],
        test_suites=suites,
        total_tests=sum(suite.test_count for suite in suites),
        estimated_total_time_ms=sum(suite.estimated_time_ms for suite in suites),
        deferred_suites=[bench.suite.name for bench in workspace.benches if bench not in benches],
    )


def _demand(workspace: Workspace, order: Order) -> Demand | None:
    settings = workspace.settings
    is_full = order.everything and not (order.request or order.suites)
    if order.is_narrowed or not (order.coverage or (settings.coverage and is_full)):
        return None
    threshold = settings.coverage_threshold if order.threshold is None else order.threshold
    return Demand(threshold=threshold, since=order.since, is_a_gate=True)


def _look_around(workspace: Workspace) -> None:
    workspace.rescan()
    workspace.configure()


def _chosen(workspace: Workspace, order: Order) -> list[Bench]:
    if order.request:
        from mouse.engine.requests import benches_for

        return benches_for(workspace, order.request)
    if workspace.problem:
        raise workspace.problem
    known = {label for b in workspace.benches for label in (b.suite.name, b.suite.type)}
    if unknown := sorted(set(order.suites) - known):
        raise MouseError(
            f"there is no suite {unknown[0]!r}", hint=f"name one of {listed(sorted(known), 20)}"
        )
    if order.suites:
        return [b for b in workspace.benches if {b.suite.name, b.suite.type} & {*order.suites}]
    return workspace.benches if order.everything or order.only_failed else status.audited(workspace)


def _plan(workspace: Workspace, bench: Bench, order: Order, edits: list[Edit]) -> Plan | None:
    tests = None
    if order.everything:
        selection = Selection(whole="everything was asked for")
    elif order.coverage and not order.is_narrowed:
        selection = Selection(whole="coverage was asked for")
    elif order.only_failed:
        selection = failing_now(bench)
        failing = bench.account.failing
        if all(r.finding and r.finding.fails_alone and r.key != r.file for r in failing):
            tests = tuple(record.target for record in failing)
    else:
        selection = settling(workspace, bench, edits)
        if order.names_only_suites and status.is_deferred(bench):
            selection.add(bench.account.owed or Selection(whole="it has never run"))
        if selection:
            selection.add(failing_now(bench))
            selection.add(_changed_since_observed(workspace, bench))
    if order.within:
        files = bench.knowledge.test_files if selection.whole else selection.files
        kept = (file for file in files if any(is_under(file, path) for path in order.within))
        selection, tests = Selection(files=dict.fromkeys(kept, "it was chosen")), None
    if not selection:
        return None
    if selection.files.keys() >= bench.knowledge.test_files and bench.account.state.whole_at < 0:
        selection.whole = selection.whole or "no test file has yet been observed in a cold run"
    return Plan(
        selection=selection,
        tests=tests,
        filter=order.filter,
        timeout_s=order.timeout_s,
        backoff_s=order.backoff_s,
        builds=order.builds,
        is_request=bool(order.request),
        since=order.since,
    )


def _changed_since_observed(workspace: Workspace, bench: Bench) -> Selection:
    digests, observed_at = workspace.files.digests, bench.account.observed_at
    files = [file for file, digest in observed_at.items() if digests.get(file, digest) != digest]
    return Selection(files=dict.fromkeys(files, "it has changed since it was last observed"))


def _describe(
    workspace: Workspace, bench: Bench, selection: Selection, edits: list[Edit]
) -> AffectedSuite:
    reasons = {f: r for f, r in sorted(selection.files.items()) if f in workspace.files.digests}
    if selection.whole:
        reasons = dict.fromkeys(sorted(bench.knowledge.test_files), selection.whole) | reasons
    count, estimate_ms = bench.estimate(None if selection.whole else reasons)
    scans = workspace.graph().scans
    count += sum(
        scans[f].test_count for f in reasons if f in scans and f not in bench.account.usage
    )
    likely = list(aim(workspace, bench, edits).items())[:_LIKELY_TESTS_SHOWN]
    reasoning = selection.whole or listed(list(dict.fromkeys(reasons.values())))
    return AffectedSuite(
        name=bench.suite.name,
        type=bench.suite.type,
        framework=bench.suite.runner,
        files=list(reasons),
        test_count=count,
        estimated_time_ms=round(estimate_ms),
        reasoning=f"the whole suite, because {reasoning}" if selection.whole else reasoning,
        reasons=reasons,
        likely_tests={test.test_id: reason for test, reason in likely},
    )
