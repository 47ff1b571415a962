"""Classes a run's failures, asking for experiments as it goes."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from mouse.model.outcomes import Target
from mouse.triage import environment
from mouse.triage.case import Case, Experiment, Inquiry, Verdict

MAX_EXPERIMENTED = 10
_MORE_TIME = 1.5


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    order: list[Target]  # every test of the run, as it ran
    duration_ms: float
    retries: int
    is_own_module: Callable[[str], bool]


def first_impression(case: Case, is_own_module: Callable[[str], bool]) -> Verdict:
    """The class that needs no experiment."""
    if found := environment.diagnose(case.fault, is_own_module):
        return found
    if case.fault.phase == "collect":
        return _real(
            "The file fails to load.", 0.95, fails_alone=case.outcome.key == case.outcome.file
        )
    return _real("Nothing points to the environment, and it has not been run again.", 0.6)


def investigate(cases: list[Case], facts: Circumstances) -> Inquiry:
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        case.verdict = first_impression(case, facts.is_own_module)
        if case.verdict.classification == "real_failure" and case.fault.phase != "collect":
            groups[case.signature].append(case)
    if not facts.retries:
        return
    suspects = [case for group in groups.values() for case in group]
    is_mass_failure = len(suspects) > MAX_EXPERIMENTED
    if is_mass_failure:
        largest = sorted(groups.values(), key=len, reverse=True)[:MAX_EXPERIMENTED]
        suspects = [min(group, key=lambda case: case.outcome.duration_ms) for group in largest]
    passed_alone = []
    for case in suspects:
        for attempt in range(1, facts.retries + 1):
            factor = _MORE_TIME**attempt if case.fault.ending == "timed_out" else 1
            trial = yield Experiment([case.outcome.target], time_factor=factor, attempt=attempt)
            outcome = case.note(trial, "alone")
            if outcome is None:
                break
            if not outcome.failed:
                passed_alone.append(case)
                break
            case.verdict = _real(
                "It failed again, alone in a fresh process.", 0.95, fails_alone=True
            )
    if passed_alone:
        yield from _in_the_same_order(passed_alone, facts)
    for case in suspects:
        for other in groups[case.signature]:
            if not other.retries and case.verdict and case.verdict.fails_alone:
                reason = f"It fails like {case.outcome.test_id}, which failed again alone."
                other.verdict = replace(case.verdict, reason=reason, confidence=0.85)


def _in_the_same_order(cases: list[Case], facts: Circumstances) -> Inquiry:
    keys = {case.outcome.key for case in cases}
    last = max(place for place, test in enumerate(facts.order) if test.key in keys)
    slow = [len(case.retries) for case in cases if case.fault.ending == "timed_out"]
    trial = yield Experiment(
        facts.order[: last + 1],
        same_files=True,
        same_seed=True,
        time_factor=_MORE_TIME ** max(slow, default=0),
    )
    for case in cases:
        outcome = case.note(trial, "same_order")
        passed = outcome is not None and not outcome.failed
        case.verdict = Verdict(
            classification="flaky_candidate",
            reason="It passed alone, and "
            + ("when the same order was run again." if passed else "not after the same tests."),
            confidence=0.9,
            suggestion="Look for what varies between runs."
            if passed
            else "Look for state that an earlier test leaves behind.",
            pattern="intermittent" if passed else "order_dependent",
            tolerated=passed,
        )


def _real(reason: str, confidence: float, *, fails_alone: bool = False) -> Verdict:
    return Verdict(
        classification="real_failure",
        reason=reason,
        confidence=confidence,
        suggestion="Mend the code or the test.",
        fails_alone=fails_alone,
    )
