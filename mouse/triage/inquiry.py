"""Chooses the experiments for a run's failures, within a budget."""

from collections import defaultdict
from dataclasses import dataclass

from mouse.model.outcomes import Outcome
from mouse.triage.case import Case, Experiment, Inquiry, Witness
from mouse.triage.judgement import first_impression, judge, like

MAX_EXPERIMENTED = 10
MORE_TIME = 1.5
_PATIENCE_MS = 3000  # for a handful of failures, however quick their run was
_WORTH_REPEATING_MS = 30_000


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    outcomes: list[Outcome]  # of the whole run, in its order
    duration_ms: float
    retries: int
    seed: int | None
    witness: Witness
    runs_whole: bool = False  # no test can be run alone


def investigate(cases: list[Case], facts: Circumstances) -> Inquiry[None]:
    """Leaves each case with its verdict."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        case.verdict = first_impression(case, facts.witness)
        if case.verdict.is_worth_retrying:
            groups[case.verdict.issue or case.signature].append(case)
    if facts.runs_whole:
        yield from _all_again([case for group in groups.values() for case in group], facts)
    elif facts.retries and groups:
        yield from _alone(sorted(groups.values(), key=len, reverse=True), facts)
        yield from _in_the_same_order([case for group in groups.values() for case in group], facts)
    for case in cases:
        case.verdict = judge(case, facts.witness, facts.seed)
    for group in groups.values():
        model = next((case for case in group if case.verdict and case.verdict.fails_alone), None)
        for case in group:
            if model and not case.attempts:
                case.verdict = like(case, model)


def _all_again(cases: list[Case], facts: Circumstances) -> Inquiry[None]:
    retries = min(facts.retries, 1) if len(cases) > MAX_EXPERIMENTED else facts.retries
    for attempt in range(1, retries + 1):
        if open_cases := [case for case in cases if not case.passed("same_order")]:
            is_slow = any(case.fault.ending == "timed_out" for case in open_cases)
            factor = MORE_TIME**attempt if is_slow else 1
            trial = yield Experiment([], "same", time_factor=factor, backoff=attempt)
            for case in open_cases:
                case.note(trial, "same_order")


def _alone(groups: list[list[Case]], facts: Circumstances) -> Inquiry[None]:
    """In a mass failure one test stands for each group, the largest first."""
    is_mass_failure = sum(map(len, groups)) > MAX_EXPERIMENTED
    budget_ms = facts.duration_ms if is_mass_failure else max(facts.duration_ms, _PATIENCE_MS)
    suspects = [case for group in groups for case in group]
    if is_mass_failure:
        suspects = [
            min(g, key=lambda case: case.outcome.duration_ms) for g in groups[:MAX_EXPERIMENTED]
        ]
    last_ms = 0.0
    for attempt in range(1, facts.retries + 1):
        backoff: int | None = attempt
        for place, case in enumerate(suspects):
            if case.passed("alone"):
                continue
            # Past the budget, only what nobody would do without goes on.
            is_owed = attempt == 1 and not (is_mass_failure and place)
            if not (is_owed or budget_ms > last_ms or (not place and not is_mass_failure)):
                continue
            factor = MORE_TIME**attempt if case.fault.ending == "timed_out" else 1
            trial = yield Experiment([case.outcome.target], time_factor=factor, backoff=backoff)
            case.note(trial, "alone")
            backoff, last_ms = None, trial.duration_ms
            budget_ms -= last_ms


def _in_the_same_order(cases: list[Case], facts: Circumstances) -> Inquiry[None]:
    """Twice if need be: a test that fails half the time would pass for order-dependent."""
    repeats = min(2, facts.retries) if facts.duration_ms < _WORTH_REPEATING_MS else 1
    for worker in {case.outcome.worker for case in cases}:
        own = [case for case in cases if case.outcome.worker == worker]
        order = [outcome.target for outcome in facts.outcomes if outcome.worker == worker]
        for _ in range(repeats):
            open_cases = [c for c in own if c.passed("alone") and not c.passed("same_order")]
            if not open_cases:
                break
            signatures = {case.signature for case in open_cases}
            keys = {case.outcome.key for case in own if case.signature in signatures}
            last = max(place for place, test in enumerate(order) if test.key in keys)
            slow = [len(c.attempts) for c in open_cases if c.fault.ending == "timed_out"]
            factor = MORE_TIME ** max(slow, default=0)
            trial = yield Experiment(order[: last + 1], "same", same_seed=True, time_factor=factor)
            for case in own:
                outcome = trial.outcomes.get(case.outcome.key)
                if case in open_cases or (outcome and outcome.passed and not outcome.failed):
                    case.note(trial, "same_order")
    for case in cases:
        if facts.seed is not None and case.passed("alone") and not case.passed("same_order"):
            case.note((yield Experiment([case.outcome.target], same_seed=True)), "same_seed")
