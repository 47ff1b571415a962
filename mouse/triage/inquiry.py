"""Chooses the experiments for a run's failures, within a budget.

A failure is first run alone, with its run's workers, flags and seeds: that is the quickest way to
see that it is real. One that passes there has its whole job repeated. Only if that fails again is
one condition varied at a time, to explain it.
"""

from collections import defaultdict

from mouse.model.history import Seeds
from mouse.triage.case import MORE_TIME, Case, Circumstances, Experiment, Inquiry
from mouse.triage.judgement import first_impression, judge, like, like_a_victim
from mouse.triage.repeats import repeat

MAX_EXPERIMENTED = 10
_LEAST_BUDGET_MS = 3000  # for a handful of failures, however quick their run was
_WORTH_REPEATING_MS = 30_000
_HASH_SEEDS_TRIED = 6


def investigate(cases: list[Case], circumstances: Circumstances) -> Inquiry[None]:
    """Leaves each case with its verdict."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        case.seeds = circumstances.seeds_of(case.outcome)
        case.verdict = first_impression(case, circumstances.context)
        if case.verdict.is_worth_retrying or case.error_info.phase == "collect":
            case.past = circumstances.context.past(case.outcome)
            case.has_recurred = case.past.has_failed_since
        if case.verdict.is_worth_retrying:
            groups[case.verdict.issue or case.signature].append(case)
    if circumstances.retries and groups:
        yield from _experiment(sorted(groups.values(), key=len, reverse=True), circumstances)
    if circumstances.retries:
        yield from _on_this_machine([c for c in cases if c.outcome.host and not c.has_passed])
    for case in cases:
        case.verdict = judge(case, circumstances.context)
    for group in groups.values():
        model = next((case for case in group if case.verdict and case.verdict.fails_alone), None)
        victim = next((case for case in group if case.verdict and case.verdict.needs_others), None)
        for case in group:
            if case.passes_locally:
                continue
            if model and not case.attempts:
                case.verdict = like(case, model)
            elif victim and not case.attempts:
                case.verdict = like_a_victim(case, victim)


def _experiment(groups: list[list[Case]], circumstances: Circumstances) -> Inquiry[None]:
    cases = [case for group in groups for case in group]
    if circumstances.runs_whole:
        times = 1 if len(cases) > MAX_EXPERIMENTED else circumstances.retries
    else:
        yield from _alone(groups, circumstances)
        yield from _with_other_hash_seeds(cases)
        # Twice if need be: a test that fails half the time would pass for order-dependent.
        times = (
            min(2, circumstances.retries) if circumstances.duration_ms < _WORTH_REPEATING_MS else 1
        )
    for seeds in dict.fromkeys(case.seeds for case in cases):
        yield from repeat(
            [case for case in cases if case.seeds == seeds], circumstances, times=times
        )
    unexplained = [
        c for c in cases if c.has_passed and not (c.competitor or c.passed("same_order"))
    ]
    yield from _in_one_process(
        [case for case in unexplained if not case.failures("alone")], circumstances
    )
    for case in unexplained:
        if case.depends_on_seeds and None not in case.seeds:
            only_hash = case.seeds._replace(hash=None)
            case.note(
                (yield Experiment([case.outcome.target], seeds=only_hash)), "alone", only_hash
            )


def _alone(groups: list[list[Case]], circumstances: Circumstances) -> Inquiry[None]:
    """In a mass failure one test stands for each group, the largest first."""
    is_mass_failure = sum(map(len, groups)) > MAX_EXPERIMENTED
    budget_ms = (
        circumstances.duration_ms
        if is_mass_failure
        else max(circumstances.duration_ms, _LEAST_BUDGET_MS)
    )
    suspects = [case for group in groups for case in group]
    if is_mass_failure:
        suspects = [
            min(g, key=lambda case: case.outcome.duration_ms) for g in groups[:MAX_EXPERIMENTED]
        ]
    last_ms = 0.0
    for attempt in range(1, circumstances.retries + 1):
        backoff: int | None = attempt
        for place, case in enumerate(suspects):
            if case.passed("alone"):
                continue
            # Past the budget, only the essential experiments go on.
            is_needed = attempt == 1 and not (is_mass_failure and place)
            if not (is_needed or budget_ms > last_ms or (not place and not is_mass_failure)):
                continue
            factor = MORE_TIME**attempt if case.error_info.ending == "timed_out" else 1
            seeds = Seeds() if case.attempts else case.seeds
            trial = yield Experiment([case.outcome.target], "own", seeds, factor, backoff)
            case.note(trial, "alone", seeds)
            backoff, last_ms = None, trial.duration_ms
            budget_ms -= last_ms


def _on_this_machine(cases: list[Case]) -> Inquiry[None]:
    """For failures on a cluster's workers. One test stands for those that fail alike on one."""
    groups: dict[tuple[str | None, str], list[Case]] = defaultdict(list)
    for case in cases:
        groups[case.outcome.host, case.signature].append(case)
    for group in sorted(groups.values(), key=len, reverse=True)[:MAX_EXPERIMENTED]:
        tried = [case for case in group if case.attempts] or group[:1]
        tests = [case.outcome.target for case in tried]
        trial = yield Experiment(tests, "own", group[0].seeds, is_local=True)
        passing = {each.file for each in trial.outcomes.values() if each.passed}
        passing -= {each.file for each in trial.outcomes.values() if each.failed}
        for case in tried:
            outcome = trial.outcomes.get(case.outcome.key)
            has_passed = outcome and outcome.passed and not outcome.failed
            # A file that failed to load has no outcome of its own once it loads.
            case.passes_locally = bool(has_passed) or case.outcome.key in passing
        if all(case.passes_locally for case in tried):
            for case in group:
                case.passes_locally = True


def _with_other_hash_seeds(cases: list[Case]) -> Inquiry[None]:
    """One other seed fails by chance too often, where there is a sign that the seed matters."""
    suspects = [c for c in cases if c.attempts and not c.has_passed and c.may_depend_on_hashes]
    budget_ms: float = _LEAST_BUDGET_MS
    for case in suspects[:1]:
        seeds = case.seeds._replace(hash=None)
        for _ in range(_HASH_SEEDS_TRIED):
            if budget_ms > 0 and not case.has_passed:
                trial = yield Experiment([case.outcome.target], seeds=seeds)
                budget_ms -= trial.duration_ms
                # Only a pass is worth noting, and `retries` bounds the failures that a report lists.
                if (outcome := trial.outcomes.get(case.outcome.key)) and not outcome.failed:
                    case.note(trial, "alone", seeds)


def _in_one_process(cases: list[Case], circumstances: Circumstances) -> Inquiry[None]:
    """Tells a test that earlier tests break from one that parallel tests break."""
    cases = [case for case in cases if case.error_info.ending != "timed_out"]
    for worker in {case.outcome.worker for case in cases}:
        own = {case.outcome.key: case for case in cases if case.outcome.worker == worker}
        order = [outcome.target for outcome in circumstances.outcomes if outcome.worker == worker]
        last = max(place for place, test in enumerate(order) if test.key in own)
        seeds = own[order[last].key].seeds
        trial = yield Experiment(order[: last + 1], "same", seeds, serial=True)
        for key, case in own.items():
            outcome = trial.outcomes.get(key)
            case.passes_serially = bool(outcome and outcome.passed and not outcome.failed)
