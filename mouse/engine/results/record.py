"""Enters a finished cold run in the suite's account and in history."""

import os
import time

from mouse.engine.execution.cold import ColdRun
from mouse.engine.failures import polluters
from mouse.engine.failures.findings import in_doubt
from mouse.engine.planning.pending import failing_now
from mouse.engine.results import comparison
from mouse.engine.results.report import SuiteRun
from mouse.engine.workspace.workspace import Workspace
from mouse.model.history import SuiteHistory
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION, WHOLE_COMMAND, Outcome, RunResult
from mouse.model.records import Record, SuiteState
from mouse.project.fingerprints import stamps_of


def enter(workspace: Workspace, run: ColdRun, run_id: str, *, was_disturbed: bool) -> SuiteRun:
    """`was_disturbed` says that inputs changed under it, so that it proves nothing about a test."""
    bench, result, account = run.bench, run.result, run.bench.account
    if was_disturbed:
        run.records = list(map(in_doubt, run.records))
    for record in run.records:
        provisional = bench.provisional.get(record.key)
        if provisional and provisional.failed and not record.failed:
            bench.stale_traces.add(record.key)
    bench.provisional = {}
    warnings = [*run.warnings, *result.warnings, *comparison.slowdowns(bench, run.records)]
    with workspace.ledger.atomically():
        if not was_disturbed:
            warnings += comparison.recoveries(workspace, bench, run.findings.evidence, _passes(run))
            warnings += (
                comparison.misses(workspace, bench, run.records) if run.plan.is_audit else ()
            )
        if run.plan.is_a_guest and not (
            result.complete and bench.identity == account.state.identity
        ):
            _ask_for_a_second_opinion(workspace, run)
        elif run.tests is not None or run.plan.filter:
            account.replace_records([r for r in run.records if _may_stand(run, r)], ())
        else:
            _enter_whole_files(run)
        _resume_after_failures(workspace, run)
        account.state.needs_build |= run.needed_a_build
        bench.learn_again()
        if run.records and not was_disturbed:
            _remember(workspace, run, run_id)
        account.save_state()
    return SuiteRun(
        bench=bench,
        records=run.records,
        errors=result.errors,
        warnings=warnings,
        raw_output=_unparsed(result),
        output=result.output or result.raw_output,
        has_every_test=_has_every_test(run),
        is_full=_is_full(run),
        exit_code=result.exit_code,
        build_status=result.build_status,
        artifacts=run.artifacts,
        retry_count=run.retry_count,
        duration_ms=result.duration_ms,
        files=run.files,
        omissions=result.omissions,
    )


def _passes(run: ColdRun) -> list[Outcome]:
    failing = {record.key for record in run.records if record.failed}
    return [outcome for outcome in run.result.outcomes if outcome.key not in failing]


def _is_full(run: ColdRun) -> bool:
    return run.files is None and not (run.tests or run.plan.filter)


def _has_every_test(run: ColdRun) -> bool:
    return _is_full(run) and run.result.complete and not run.result.stopped_early


def _resume_after_failures(workspace: Workspace, run: ColdRun) -> None:
    """Once nothing fails, the tests that a failure kept from starting are due."""
    account = run.bench.account
    state = account.state
    if any(record.is_blocking for record in account.failing) or state.errors:
        return
    reason = "a failure kept some of its tests from starting"
    pending = Selection(
        files=dict.fromkeys(state.pending_files, reason),
        whole=reason if state.is_all_pending else None,
    )
    if pending:
        account.owe(pending, workspace.ledger.advance({}))


def _ask_for_a_second_opinion(workspace: Workspace, run: ColdRun) -> None:
    """Results from another environment are not the daemon's, but it looks again where they differ."""
    standing = run.bench.account.records
    differing = {
        record.file
        for record in run.records
        if record.key in standing and bool(record.failed) != bool(standing[record.key].failed)
    }
    if differing:
        selection = Selection(files=dict.fromkeys(differing, "`mouse run` saw another result"))
        selection.add(failing_now(run.bench))
        selection.add(run.bench.account.owed)
        run.bench.account.owe(selection, workspace.ledger.advance({}))


def _may_stand(run: ColdRun, record: Record) -> bool:
    """A pass without the tests that it failed among does not clear a failure."""
    standing = run.bench.account.records.get(record.key)
    finding = standing and standing.finding
    return bool(record.failed or not finding or finding.fails_alone or finding.tolerated)


def _left_standing(run: ColdRun) -> list[Record]:
    """Failures that the run has no result for, and that it was too short to clear."""
    result, ran = run.result, {record.key for record in run.records}
    is_finished = result.complete and not result.stopped_early
    has_passed = _has_every_test(run) and not any(record.is_blocking for record in run.records)
    kept = []
    for record in run.bench.account.failing:
        if record.key in ran or not record.finding:
            continue
        if record.key == WHOLE_COMMAND and not run.bench.kind.runs_whole:
            # A failing test hides a later step, but shows that an earlier one has passed.
            got_past = record.finding.came_before_tests and run.files is None and ran
            kept += [] if has_passed or got_past else [record]
        elif record.finding.is_intermittent and not is_finished:
            kept.append(record)
    return kept


def _enter_whole_files(run: ColdRun) -> None:
    account, result = run.bench.account, run.result
    state, seen = account.state, result.observations
    files = None if run.files is None else set(run.files)
    owed = account.owed
    covers_all_owed = files is None or not (owed.whole or owed.files.keys() - files)
    account.replace_records([*run.records, *_left_standing(run)], files)
    if result.complete:
        observed = files
        if result.stopped_early:  # what it did not get to keeps the usage that it has
            observed = seen.usage.keys() - {SESSION}
            _note_pending(state, files)
        else:
            state.pending_files = set() if files is None else state.pending_files - files
            state.is_all_pending &= files is not None
        account.replace_usage(seen.usage, observed, run.digests)
        failed = {record.file for record in run.records if record.failed}
        state.cut_short = failed if observed is None else (state.cut_short - observed) | failed
        account.pay(files, run.tick)
        state.whole_at = run.tick if files is None else state.whole_at
        state.spawning_modules = seen.spawning_modules | (
            state.spawning_modules if observed else set()
        )
    else:
        reason = "its run did not finish"
        unfinished = Selection(
            files=dict.fromkeys(files or (), reason), whole=None if files else reason
        )
        account.owe(unfinished, run.tick)
        if not result.errors:  # which would make the next run a whole one anyway
            _note_pending(state, files)
    run.bench.note_surroundings(seen.outside, since=run.began_at)
    state.patterns = seen.patterns or state.patterns
    state.ran = run.files
    if result.outcomes:
        state.omissions = result.omissions
    if covers_all_owed:
        state.attempted_at = run.tick
    if covers_all_owed or result.errors:  # or the error that left the rest owed still stands
        state.errors, state.raw_output = result.errors, _unparsed(result)
        state.exit_code, state.retry_count = result.exit_code, run.retry_count
        state.build_status, state.artifacts = result.build_status, run.artifacts


def _note_pending(state: SuiteState, files: set[str] | None) -> None:
    state.pending_files |= files or set()
    state.is_all_pending |= files is None


def _unparsed(result: RunResult) -> str:
    return result.raw_output if result.errors or result.warnings else ""


def _remember(workspace: Workspace, run: ColdRun, run_id: str) -> None:
    bench, name = run.bench, run.bench.suite.name
    workspace.history.add(
        name,
        SuiteHistory(
            run_id=run_id,
            finished_at=time.time(),
            tick=run.tick,
            tree=run.findings.evidence.tree_tested(run.result.observations.usage.values()),
            environment=bench.environment_digest,
            facts=bench.environment.facts,
            seed=run.result.seed,
            entries=run.entries(),
        ),
    )
    folders = os.get_exec_path(bench.setting.variables)
    for record in run.records:
        finding = record.finding
        if finding and finding.flaky:
            manner = None if finding.is_regression else finding.manner
            workspace.history.note_flaky(name, record.key, finding.flaky, manner)
        polluters.remember_polluter(bench, record)
        if finding and finding.missing_program:  # so that installing it is noticed
            places = (os.path.join(folder, finding.missing_program) for folder in folders)
            bench.account.state.witnesses |= stamps_of(filter(os.path.isabs, places))
