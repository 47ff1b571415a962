"""Runs a whole job again. Only a pass there can excuse a failure."""

from dataclasses import dataclass

from mouse.model.history import Seeds
from mouse.model.outcomes import Outcome
from mouse.triage.case import MORE_TIME, Case, Circumstances, Experiment, Inquiry, Trial

RERUNS = 10  # of a new intermittent failure; so many passes in a row also clear one
BUDGET_MS = 30_000
GLIMPSE_BUDGET_MS = 5000  # for a failure that only a likely run saw
_FEW = 4


def repeat(cases: list[Case], circumstances: Circumstances, *, times: int) -> Inquiry[None]:
    """`cases` are those of one run that share their seeds. `times` is for an ordinary failure."""
    repeats = _Repeats(cases, circumstances)
    for attempt in range(1, times + 1):
        suspects = [case for case in cases if circumstances.runs_whole or case.has_passed]
        if all(case.passed("same_order") for case in suspects) and not repeats.competitors:
            break
        yield from repeats.run(suspects, backoff=attempt if circumstances.runs_whole else None)
    yield from repeats.until_listed_tests_pass()
    yield from repeats.until_new_failures_recur()
    competitors = repeats.competitors
    for case in cases:
        if case.passed("same_order") and not case.past.is_known_flaky:
            case.competitor = next((key for key in competitors if key != case.outcome.key), None)


class _Repeats:
    def __init__(self, cases: list[Case], circumstances: Circumstances) -> None:
        self._cases = cases
        self._facts = circumstances
        self._passed_at_first = {o.key for o in circumstances.outcomes if o.passed and not o.failed}
        self._failures: list[list[Outcome]] = []  # of each repeat
        self._last_ms = circumstances.duration_ms
        self._left_ms: float = BUDGET_MS

    @property
    def competitors(self) -> list[str]:
        """Tests that failed in turn, if no repeat was free of them all.

        Tests that share a file or a port can each pass a rerun while the command never does.
        """
        unstable = self._passed_at_first | {
            case.outcome.key for case in self._cases if case.passed("same_order")
        }
        past = self._facts.context.past
        turns = [
            [each.key for each in failed if each.key in unstable and not past(each).is_known_flaky]
            for failed in self._failures
        ]
        return [key for turn in turns for key in turn] if all(turns) else []

    def run(
        self, suspects: list[Case], *, backoff: int | None = None, seeds: Seeds | None = None
    ) -> Inquiry[Trial]:
        retries = max(self._facts.retries, 1)
        slow = [
            len(c.attempts) + bool(backoff) for c in suspects if c.error_info.ending == "timed_out"
        ]
        factor = MORE_TIME ** min(max(slow, default=0), retries)
        seeds = self._cases[0].seeds if seeds is None else seeds
        trial = yield Experiment([], "same", seeds, time_factor=factor, backoff=backoff)
        self._failures.append([each for each in trial.outcomes.values() if each.failed])
        self._last_ms = trial.duration_ms
        for case in self._cases:
            if outcome := trial.outcomes.get(case.outcome.key):
                case.has_recurred |= bool(outcome.failed)
                if case in suspects or case.has_passed or not outcome.failed:
                    case.note(trial, "same_order")
        return trial

    def until_listed_tests_pass(self) -> Inquiry[None]:
        """With new seeds, as the project's own command would draw.

        One that is seen to pass alone gets a few repeats, however long they take.
        """
        while listed := [c for c in self._cases if c.past.is_listed and not c.passed("same_order")]:
            may_pass = any(case.has_passed for case in listed) or self._facts.runs_whole
            if self._within_budget(listed) or (may_pass and len(self._failures) < _FEW):
                yield from self._run_on_budget(listed, Seeds())
            elif may_pass or not (yield from self._alone(listed, Seeds())):
                return

    def until_new_failures_recur(self) -> Inquiry[None]:
        while suspects := [
            case
            for case in self._cases
            if case.past.is_new and case.passed("same_order") and not case.has_recurred
        ]:
            quick = [case for case in suspects if case.passed("alone")]
            if self._within_budget(suspects):
                trial = yield from self._run_on_budget(suspects)
                self._note_new_failures(suspects, trial)
            elif not (yield from self._alone(quick, suspects[0].seeds)):
                return

    def _alone(self, cases: list[Case], seeds: Seeds) -> Inquiry[bool]:
        """For when the whole job takes too long. False if there is nothing more to try."""
        case = min(cases, key=lambda case: len(case.attempts), default=None)
        if case is None or len(case.attempts) >= RERUNS or self._left_ms <= 0:
            return False
        trial = yield Experiment([case.outcome.target], seeds=seeds)
        self._left_ms -= trial.duration_ms
        return case.note(trial, "alone", seeds)

    def _note_new_failures(self, suspects: list[Case], trial: Trial) -> None:
        for other in trial.outcomes.values():
            is_new_failure = other.failed and other.key in self._passed_at_first
            if is_new_failure and self._facts.context.past(other).is_new:
                for case in suspects:
                    case.has_recurred, case.competitor = True, other.key

    def _run_on_budget(self, suspects: list[Case], seeds: Seeds | None = None) -> Inquiry[Trial]:
        trial = yield from self.run(suspects, seeds=seeds)
        self._left_ms -= trial.duration_ms
        return trial

    def _within_budget(self, cases: list[Case]) -> list[Case]:
        has_time = self._last_ms <= self._left_ms and len(self._failures) < RERUNS
        return [case for case in cases if has_time and len(case.attempts) < RERUNS]


@dataclass(eq=False, kw_only=True)
class Streak:
    """A test that has just passed, although nothing relevant has changed since it failed."""

    key: str
    seeds: Seeds  # with which it failed
    passes: int
    failure: Outcome | None = None

    @property
    def is_open(self) -> bool:
        return self.failure is None and self.passes < RERUNS


def extend(streaks: list[Streak], *, duration_ms: float, budget_ms: float) -> Inquiry[None]:
    """Repeats the job until each test has failed, or has passed often enough in a row."""
    for seeds in dict.fromkeys(streak.seeds for streak in streaks):
        own = [streak for streak in streaks if streak.seeds == seeds]
        while (own := [streak for streak in own if streak.is_open]) and duration_ms <= budget_ms:
            trial = yield Experiment([], "same", seeds)
            duration_ms = trial.duration_ms
            budget_ms -= duration_ms
            for streak in list(own):
                outcome = trial.outcomes.get(streak.key)
                if outcome and outcome.failed:
                    streak.failure = outcome
                elif outcome and outcome.passed:
                    streak.passes += 1
                else:
                    own.remove(streak)
