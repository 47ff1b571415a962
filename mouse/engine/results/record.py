"""Stores a suite's finished cold run, as its current results and in its history."""

import os
import time
from dataclasses import replace

from mouse.engine.failures import false_alarms, overlaps, polluters
from mouse.engine.failures.findings import in_doubt
from mouse.engine.planning.pending import failing_now
from mouse.engine.results import advice, comparison
from mouse.engine.results.report import SuiteRun
from mouse.engine.results.suite_result import SuiteResult, history_entries
from mouse.engine.workspace.environment import note_outside_sources
from mouse.engine.workspace.time_limits import note_fixture_times
from mouse.engine.workspace.workspace import Workspace
from mouse.model.history import SuiteHistory
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION, WHOLE_COMMAND, Observations, Outcome, RunResult
from mouse.model.records import Record, SuiteState
from mouse.project.fingerprints import stamps_of


def record_run(
    workspace: Workspace, run: SuiteResult, run_id: str, *, was_disturbed: bool
) -> SuiteRun:
    """In a transaction. `was_disturbed`: inputs changed under it, so it proves nothing of a test."""
    runtime, result, store = run.runtime, run.result, run.runtime.store
    if was_disturbed:
        run = replace(run, records=list(map(in_doubt, run.records)))
    has_overlapped = workspace.overlap.since(run.began_at) and any(r.failed for r in run.records)
    if has_overlapped:
        records, warning = overlaps.without_flakiness(workspace, runtime, run.records)
        run = replace(run, records=records, warnings=[*run.warnings, warning])
    for record in run.records:
        provisional = runtime.provisional.get(record.key)
        if provisional and provisional.failed and not record.failed:
            runtime.stale_traces.add(record.key)
    runtime.provisional, runtime.provisional_build_errors = {}, []
    warnings = [*run.warnings, *result.warnings, *comparison.slowdowns(runtime, run.records)]
    if not (was_disturbed or workspace.overlap.since(run.began_at)):
        warnings += comparison.recoveries(workspace, runtime, run.context, _passes(run))
    if run.plan.is_audit and not was_disturbed:
        warnings += comparison.misses(workspace, runtime, run.records)
    if not was_disturbed and _has_missed_inputs(run):
        store.recordings.forget_trees()
        store.recordings.forget_recording()
        store.state.recorded_at, store.state.distrusted_at = -1, time.time()
        store.state.must_withdraw = True
    reused = [r.reused_at(run.revision) for r in run.reused.records] if run.reused else []
    if run.plan.is_beside_a_daemon and not (
        result.complete and runtime.identity == store.state.identity
    ):
        _enqueue_disagreements(workspace, run)
    elif run.tests is not None or run.plan.filter:
        store.replace_records([r for r in run.records if _may_replace(run, r)], ())
    else:
        _record_whole_files(run, reused)
    _resume_after_failures(workspace, run)
    note_fixture_times(store.state, result.outcomes, is_whole=_has_every_test(run) and not reused)
    false_alarms.forget_outdated(store.state, store.records)
    store.state.needs_build |= run.needed_a_build
    awaited = (str(workspace.root / path) for path in run.awaited_outputs)
    store.state.fingerprints |= stamps_of(awaited)  # so that building them is noticed
    store.state.note_overhead(result, is_whole=_is_full(run))
    warnings += advice.on_workers(workspace.settings, runtime, result) if _is_full(run) else []
    runtime.invalidate_index()
    if run.records and not (was_disturbed or has_overlapped):
        _remember(workspace, run, run_id)
    store.save_state()
    return SuiteRun(
        runtime=runtime,
        records=[*run.records, *reused],
        reused=run.resumed.union(record.key for record in reused),
        unshareable=run.reused.unshareable if run.reused else 0,
        errors=result.errors,
        warnings=[*warnings, *runtime.take_notes()],
        raw_output=_unparsed(result),
        output=result.output or result.raw_output,
        has_every_test=_has_every_test(run),
        is_full=_is_full(run),
        exit_code=result.exit_code,
        build_status=result.build_status,
        artifacts=run.artifacts,
        retry_count=run.retry_count,
        duration_ms=result.duration_ms,
        files=_files_of(run),
        omissions=result.omissions,
    )


def _has_missed_inputs(run: SuiteResult) -> bool:
    """Whether a test has begun to fail although nothing that it is known to use has changed."""
    store = run.runtime.store
    if run.reused:
        return run.reused.has_missed_inputs
    earlier = (store.records.get(r.key) for r in run.records if r.is_blocking)
    return not store.pending and any(record and not record.failed for record in earlier)


def _passes(run: SuiteResult) -> list[Outcome]:
    failing = {record.key for record in run.records if record.failed}
    return [outcome for outcome in run.result.outcomes if outcome.key not in failing]


def _is_full(run: SuiteResult) -> bool:
    return run.files is None and not (run.tests or run.plan.filter or run.resumed)


def _began_earlier(run: SuiteResult) -> bool:
    """It then is no full run of these files."""
    return bool(run.resumed) or run.had_warm_database


def _files_of(run: SuiteResult) -> list[str] | None:
    """None only for one uninterrupted run of the whole suite, from scratch."""
    if run.files is None and _began_earlier(run):
        return sorted({record.file for record in run.records})
    return run.files


def _has_every_test(run: SuiteResult) -> bool:
    return _is_full(run) and run.result.complete and not run.result.stopped_early


def _resume_after_failures(workspace: Workspace, run: SuiteResult) -> None:
    """Once nothing fails, the tests that a failure kept from starting are due."""
    store = run.runtime.store
    state = store.state
    if any(record.is_blocking for record in store.failing) or state.errors:
        return
    reason = "a failure kept some of its tests from starting"
    pending = Selection(
        files=dict.fromkeys(state.unstarted_files, reason),
        whole=reason if state.is_all_unstarted else None,
    )
    if pending:
        store.enqueue(pending, workspace.revisions.advance({}))


def _enqueue_disagreements(workspace: Workspace, run: SuiteResult) -> None:
    """Results from another environment are not the daemon's, but it looks again where they differ."""
    last_known = run.runtime.store.records
    differing = {
        record.file
        for record in run.records
        if record.key in last_known and bool(record.failed) != bool(last_known[record.key].failed)
    }
    if differing:
        selection = Selection(files=dict.fromkeys(differing, "`mouse run` saw another result"))
        selection.add(failing_now(run.runtime))
        selection.add(run.runtime.store.pending)
        run.runtime.store.enqueue(selection, workspace.revisions.advance({}))
        run.runtime.store.state.must_execute = True


def _may_replace(run: SuiteResult, record: Record) -> bool:
    """A pass without the tests that it failed among does not clear a failure."""
    last_known = run.runtime.store.records.get(record.key)
    finding = last_known and last_known.finding
    return bool(record.failed or not finding or finding.fails_alone or finding.tolerated)


def _still_failing(run: SuiteResult) -> list[Record]:
    """Failures that the run has no result for, and that it was too short to clear."""
    result, ran = run.result, {record.key for record in run.records}
    is_finished = result.complete and not result.stopped_early
    has_passed = _has_every_test(run) and not any(record.is_blocking for record in run.records)
    kept = []
    for record in run.runtime.store.failing:
        if record.key in ran or not record.finding:
            continue
        if record.key == WHOLE_COMMAND and not run.runtime.kind.runs_whole:
            # A failing test hides a later step, but shows that an earlier one has passed.
            got_past = record.finding.came_before_tests and run.files is None and ran
            kept += [] if has_passed or got_past else [record]
        elif record.finding.is_intermittent and not is_finished:
            kept.append(record)
    return kept


def _record_whole_files(run: SuiteResult, reused: list[Record]) -> None:
    store, result = run.runtime.store, run.result
    state, seen = store.state, result.observations
    files = None if run.files is None else set(run.files)
    if run.reused and files is not None:
        files |= run.reused.files
        seen.add(Observations(usage=run.reused.usage))
    if not (run.reused and run.reused.has_checked_state):
        state.unchecked_at = run.revision
    pending = store.pending
    is_all = files is None or bool(run.reused and run.plan.selection.whole)
    covers_all_pending = is_all or not (pending.whole or pending.files.keys() - (files or ()))
    store.replace_records([*reused, *run.records, *_still_failing(run)], files)
    if result.complete:
        observed = files
        if result.stopped_early:  # what it did not get to keeps the usage that it has
            observed = seen.usage.keys() - {SESSION}
            _note_unstarted(state, files)
        else:
            state.unstarted_files = set() if files is None else state.unstarted_files - files
            state.is_all_unstarted &= files is not None
        store.replace_usage(seen.usage, observed, run.digests)
        failed = {record.file for record in run.records if record.failed}
        state.cut_short = failed if observed is None else (state.cut_short - observed) | failed
        store.complete(None if is_all else files, run.revision)
        if files is None:
            state.whole_at, state.whole_began_at = run.revision - _began_earlier(run), run.began_at
        state.spawning_modules = seen.spawning_modules | (
            state.spawning_modules if observed else set()
        )
    else:
        reason = "its run did not finish"
        unfinished = Selection(
            files=dict.fromkeys(files or (), reason), whole=None if files else reason
        )
        store.enqueue(unfinished, run.revision)
        if not result.errors:  # which would make the next run a whole one anyway
            _note_unstarted(state, files)
    note_outside_sources(state, seen.outside, since=run.began_at)
    state.patterns = seen.patterns or state.patterns
    state.ran = _files_of(run)
    if result.outcomes:
        state.omissions = result.omissions
    if covers_all_pending:
        state.attempted_at, state.must_execute = run.revision, False
    if covers_all_pending or result.errors:  # or the error that left the rest pending still holds
        state.errors, state.raw_output = result.errors, _unparsed(result)
        state.exit_code, state.retry_count = result.exit_code, run.retry_count
        state.build_status, state.artifacts = result.build_status, run.artifacts


def _note_unstarted(state: SuiteState, files: set[str] | None) -> None:
    state.unstarted_files |= files or set()
    state.is_all_unstarted |= files is None


def _unparsed(result: RunResult) -> str:
    return result.raw_output if result.errors or result.warnings else ""


def _remember(workspace: Workspace, run: SuiteResult, run_id: str) -> None:
    runtime, name = run.runtime, run.runtime.suite.name
    workspace.history.add(
        name,
        SuiteHistory(
            run_id=run_id,
            finished_at=time.time(),
            revision=run.revision,
            tree=run.tree,
            environment=runtime.environment_digest,
            facts=runtime.environment.facts,
            seed=run.result.seed,
            entries=history_entries(run.result, run.records),
        ),
    )
    folders = os.get_exec_path(runtime.context.variables)
    for record in run.records:
        finding = record.finding
        if finding and finding.flaky:
            manner = None if finding.is_regression else finding.manner
            workspace.history.note_flaky(name, record.key, finding.flaky, manner)
        polluters.remember_polluter(runtime, record)
        if finding and finding.missing_program:  # so that installing it is noticed
            places = (os.path.join(folder, finding.missing_program) for folder in folders)
            runtime.store.state.fingerprints |= stamps_of(filter(os.path.isabs, places))
