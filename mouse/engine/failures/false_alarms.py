"""Keeps tests out of likely runs when Mouse's own order, fork or tracer makes them fail.

Settled and full runs still execute them, so a mistake here only delays a failure.
"""

import time
from collections.abc import Callable, Collection, Iterable, Mapping

from mouse.engine.workspace.files import Changes
from mouse.engine.workspace.likely_failures import LikelyFailures
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.outcomes import WHOLE_COMMAND, Outcome
from mouse.model.recording import Recording, function_of
from mouse.model.records import FalseAlarm, Record, SuiteState
from mouse.present.phrases import listed
from mouse.triage.environment import diagnose

_KEPT_S = 30 * 24 * 3600  # after which the test gets another chance
_MOST_KEPT = 1000


def is_known(state: SuiteState, key: str) -> bool:
    if not (state.false_alarms or state.failing_alone):
        return False
    file = key.partition("::")[0]
    return (
        key in state.false_alarms
        or file in state.false_alarms
        or key in state.failing_alone
        or function_of(key) in state.failing_alone
    )


def to_skip(state: SuiteState, files: Collection[str]) -> frozenset[str]:
    """Where these files run whole. The others run in their place, as later tests may need them."""
    return frozenset(
        name
        for key, alarm in state.false_alarms.items()
        if alarm.fails_in_its_file and key.partition("::")[0] in files
        for name in (key, alarm.test_id)
    )


def suspect(outcome: Outcome, whole_files: Collection[str]) -> FalseAlarm:
    """A hang or a crash would end a likely run, wherever the test ran."""
    ends_the_run = bool(outcome.error_info and outcome.error_info.ending != "raised")
    return FalseAlarm(
        test_id=outcome.test_id,
        seen_at=time.time(),
        fails_in_its_file=ends_the_run or outcome.file in whole_files,
    )


def note_likely_run(
    runtime: SuiteRuntime,
    outcomes: Iterable[Outcome],
    whole_files: Collection[str],
    since: Changes,
    began_at: float,
) -> None:
    """Also if it was cancelled. A repaired environment would explain a later pass."""
    suspects = {
        outcome.key: suspect(outcome, whole_files)
        for outcome in outcomes
        if outcome.error_info
        and outcome.key != WHOLE_COMMAND
        and not diagnose(outcome.error_info, lambda module: True)
    }
    if suspects:
        runtime.likely_failures = LikelyFailures(
            suspects=suspects,
            changes=since,
            began_at=began_at,
            environment=runtime.environment_digest,
        )


def check(
    workspace: Workspace, runtime: SuiteRuntime, is_output: Callable[[str], bool]
) -> list[str]:
    """In the transaction that has recorded a cold run. Returns a warning if it found any."""
    failures, runtime.likely_failures = runtime.likely_failures, None
    store = runtime.store
    if not failures or workspace.overlap.since(failures.began_at):
        return []
    is_comparable = failures.environment == runtime.environment_digest and all(
        map(is_output, failures.changes.kinds())
    )
    if not is_comparable or store.pending or store.state.errors:
        return []
    found = {key: each for key, each in failures.suspects.items() if _passes(key, store.records)}
    if not found:
        return []
    remember(runtime, found)
    names = listed([alarm.test_id for alarm in found.values()])
    return [
        f"False alarm: {names} failed in the likely run, but the same files pass in a fresh"
        " process in the runner's own order. Likely runs reorder tests, and may fork and trace"
        " them. From now on they leave that to settled runs."
    ]


def remember(runtime: SuiteRuntime, found: Mapping[str, FalseAlarm]) -> None:
    """In a transaction."""
    state = runtime.store.state
    state.false_alarms = dict([*state.false_alarms.items(), *found.items()][-_MOST_KEPT:])
    runtime.store.save_state()


def forget_outdated(state: SuiteState, records: Mapping[str, Record]) -> None:
    if state.false_alarms:
        known = records.keys() | {record.file for record in records.values()}
        state.false_alarms = {
            key: alarm
            for key, alarm in state.false_alarms.items()
            if key in known and time.time() < alarm.seen_at + _KEPT_S
        }


def failing_alone(recording: Recording) -> set[str]:
    """A recording runs each test alone, so these are known before any likely run fails.

    A test with no inputs was not seen to run.
    """
    return {
        name
        for name, alone in recording.alone.items()
        if alone.failed
        and alone.inputs
        and (ordered := recording.in_order.get(name))
        and not ordered.failed
    }


def note(state: SuiteState) -> str | None:
    """For the status."""
    tests = {alarm.test_id for alarm in state.false_alarms.values()} | state.failing_alone
    if not tests:
        return None
    return (
        f"only settled runs report on {listed(sorted(tests))}, which passed in the runner's own"
        " order but failed alone, reordered, forked or traced; verdicts are not affected"
    )


def _passes(key: str, records: Mapping[str, Record]) -> bool:
    """A file that failed to load has no record of its own once it loads."""
    if record := records.get(key):
        return bool(record.passed) and not record.failed
    own = [record for record in records.values() if record.file == key]
    return bool(own) and not any(record.failed for record in own)
