"""The one owner of what is pending, what is running and which results are current.

It is pure: each method is an event, time is passed in, and commands come back. It holds nothing
that a restart needs: pending work is in the store, and unanswered events are on the board.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal

from mouse.engine.planning.change_log import Change, ChangeLog
from mouse.engine.planning.commands import Cancel, Command, Publish, PublishError, Sleep, Start
from mouse.engine.planning.plan import Plan, RequestedRun, Step
from mouse.engine.planning.policy import Hints, Situation, next_step
from mouse.engine.planning.stored import StoredState
from mouse.engine.planning.waiters import Waiters
from mouse.model.report import Stage, Verified

Events = Mapping[int, list[str]]  # FILE_CHANGED events by `seq`, each with what is wrong with it

_PAUSE_AFTER_AN_ERROR_S = 5.0
_MOST_COMPLAINTS = 100  # in one result


@dataclass
class _Running:
    step: Step
    answers: Events
    is_overdue: bool = False
    is_current: bool = True  # nothing has changed since it chose its tests
    has_missed_a_save: bool = False  # to a file that tests use
    makes_the_check: bool = False
    is_cancelled: bool = False


class StateMachine:
    def __init__(self, stored: StoredState, now: float) -> None:
        self._stored = stored
        self._changes = ChangeLog()
        self._needs_check = False  # only a cold run can say whether the store is current
        self._likely: Literal["due", "ran", "empty"] = "due"  # for the files as they are
        self._running: _Running | None = None
        self._unanswered: dict[int, list[str]] = {}
        self._error_posted_through = -1  # a `seq`
        self._waiters = Waiters()
        self._asked: set[Verified] = set()  # depths that are wanted now, unless a save comes first
        self._last_save_at = self._resumes_at = now
        self._unsettled_since: float | None = None
        self._is_idle = self._is_paused = False

    # What is known

    @property
    def verified(self) -> Verified:
        """How far the files, as last seen, have been tested."""
        is_stale = self._needs_check or self._changes.since_verdict()
        depth = "none" if is_stale else self._stored.depth
        return "likely" if depth == "none" and self._likely == "ran" else depth

    @property
    def changed_files(self) -> dict[str, str | None]:
        """Each with its digest at the last verdict, the latest save first."""
        return self._changes.since_verdict()

    @property
    def step(self) -> Step | None:
        return self._running.step if self._running else None

    @property
    def is_paused(self) -> bool:
        return self._is_paused

    @property
    def is_idle(self) -> bool:
        return self._is_idle and not self._waiters

    def activity(self) -> str:
        if self._is_paused:
            return "paused"
        if self._running:
            return self._running.step.value
        return "idle" if self._is_idle else "waiting for quiet"

    def next_activity(self, now: float, hints: Hints) -> str:
        """Once the step under way has ended."""
        situation = self._situation(now)
        if isinstance(step := next_step(situation, hints), Step):
            return step.value
        return "idle" if situation.unsettled_since is None else "waiting for quiet"

    # Facts, which call for no command

    def files_changed(self, changes: Mapping[str, Change]) -> None:
        self._changes.add(changes)
        self._likely = "due"
        self._outdate()

    def outputs_accepted(self, changes: Mapping[str, Change]) -> None:
        """Tests wrote these files, or first read them. Each `old` is what the store has."""
        self._changes.rebase(changes)
        if any(old != new for old, new in changes.values()):
            self._outdate()

    def store_changed(self, stored: StoredState) -> None:
        if stored.has_more_work_than(self._stored):
            self._outdate()
        self._stored = stored

    def check_needed(self) -> None:
        """The store may not speak for the files as they are, although none seems to have changed."""
        self._needs_check = True
        self._outdate()
        if self._running:
            self._running.makes_the_check = False

    def tests_chosen(self, *, with_current_settings: bool) -> None:
        """The cold run under way has enqueued every change so far, and takes on all that is due."""
        running = self._under_way
        self._changes.run_began()
        if with_current_settings:
            running.is_current = running.makes_the_check = True
            running.answers, running.has_missed_a_save = dict(self._unanswered), False
            self._waiters.cover()
        else:
            self.check_needed()

    # Events

    def changes_posted(
        self, events: Events, now: float, *, has_changes: bool, has_inputs: bool
    ) -> list[Command]:
        """Their files have been read. `has_inputs` says that a file which tests use has changed."""
        self._unanswered |= events
        if has_changes:
            self._last_save_at = now
            self._asked.clear()
        elif self.step is Step.REWARM:
            return []  # a verdict is on its way, and a stream of such events would keep it off
        if has_inputs and self._running:
            self._running.has_missed_a_save = True
        if has_inputs:
            return self.work_outdated()
        self._is_idle = False
        return self._cancel() if self._running and self._running.step.is_idle_task else []

    def work_outdated(self) -> list[Command]:
        """Whatever is running would give its verdict for what is no longer so."""
        self._is_idle = False
        self._outdate()
        return [] if self._is_protected() else self._cancel()

    def waiter_joined(self, waiter: int, depth: Verified) -> list[Command]:
        """Every save from before its call has been read."""
        running = self._running
        self._waiters.join(waiter, depth, is_covered=bool(running and running.is_current))
        answers = self.answer_waiters()
        if waiter not in self._waiters:
            return answers
        self._is_idle = False
        serves = running and (
            running.step.is_cold_run or (running.step is Step.LIKELY and depth == "likely")
        )
        return answers if serves or self._is_protected(but=waiter) else answers + self._cancel()

    def waiter_left(self, waiter: int) -> None:
        self._waiters.leave(waiter)

    def rerun_asked(self, depth: Verified) -> list[Command]:
        """Its work is already pending."""
        self._asked.add(depth)
        self._is_paused = False
        return self.work_outdated()

    def paused(self) -> list[Command]:
        self._is_paused = True
        return self._cancel()

    def resumed(self) -> None:
        self._is_paused, self._is_idle, self._unsettled_since = False, False, None

    def test_hung(self) -> list[Command]:
        """A save that may fix a hang does not wait for the hang's timeout."""
        running = self._running
        may_be_fixed = running and running.has_missed_a_save and not running.is_cancelled
        if not (may_be_fixed and self._waiters.give_up_run()):
            return []
        self._unsettled_since = None
        return self._cancel()

    # Steps

    def answer_waiters(self) -> list[Command]:
        """Before `advance`, since another process may have done their work."""
        return [*self._waiters.answer(self._answerable)]

    def advance(self, now: float, hints: Hints) -> Start | Sleep:
        """Whenever no step is under way."""
        situation = self._situation(now)
        self._unsettled_since = situation.unsettled_since
        if self._is_paused or now < self._resumes_at:
            return Sleep(None if self._is_paused else self._resumes_at)
        if isinstance(step := next_step(situation, hints), Step):
            is_overdue = situation.is_urgent and not situation.awaited
            plan = Plan(step, is_urgent=is_overdue or bool(self._asked))
            return self._start(plan, is_overdue=is_overdue)
        was_idle, self._is_idle = self._is_idle, situation.unsettled_since is None
        return Sleep(step, has_become_idle=self._is_idle and not was_idle)

    def run_requested(self, requested: RequestedRun) -> Start:
        return self._start(Plan(Step.REQUESTED, requested), is_overdue=False)

    def likely_run_finished(self, *, had_tests: bool) -> list[Command]:
        running = self._under_way
        if running.is_current:
            self._likely = "ran" if had_tests else "empty"
        if not had_tests:
            return []
        result = _publish("likely", running.answers)
        return [result, *self._waiters.answer(self._answerable, "likely")]

    def cold_run_finished(
        self, *, has_news: bool, ran_everything: bool, found_saves: bool
    ) -> list[Command]:
        """`found_saves`: some change that was left for the run's end to judge was no output."""
        running = self._under_way
        self._changes.run_finished()
        self._needs_check &= not running.makes_the_check
        self._likely = "empty" if self._likely == "ran" else self._likely
        self._unsettled_since = None
        if found_saves:
            self._waiters.uncover_latecomers()  # they may have saved before they asked
        if running.is_current:
            self._asked -= {"settled", "full"} if running.step is Step.FULL else {"settled"}
        if self.verified in ("settled", "full"):
            running.answers = dict(self._unanswered)  # those that came meanwhile changed nothing
        for seq in running.answers:
            del self._unanswered[seq]
        results = [_publish("settled", running.answers)] if running.answers or has_news else []
        reached: Verified = "full" if ran_everything or running.step is Step.FULL else "settled"
        return [*results, *self._waiters.answer(self._answerable, reached)]

    def step_ended(self) -> None:
        """After its run has finished, if it had one and was not cancelled."""
        self._running = None

    def step_failed(self, now: float) -> list[Command]:
        """In place of `step_ended`. The driver gives every waiter the error."""
        running = self._under_way
        self._running, self._resumes_at = None, now + _PAUSE_AFTER_AN_ERROR_S
        self._unanswered = {**running.answers, **self._unanswered}
        self._waiters.clear()
        latest = max(running.answers, default=-1)
        if not running.step.is_cold_run or latest <= self._error_posted_through:
            return []
        self._error_posted_through = latest
        return [PublishError(list(running.answers))]

    @property
    def _under_way(self) -> _Running:
        assert self._running
        return self._running

    @property
    def _answerable(self) -> Verified:
        """No waiter hears of a verdict before the board does."""
        verified = self.verified
        return "none" if self._unanswered and verified != "likely" else verified

    def _situation(self, now: float) -> Situation:
        verified, since = self.verified, self._unsettled_since
        is_unsettled = self._unanswered or verified in ("none", "likely")
        return Situation(
            now=now,
            unsettled_since=(now if since is None else since) if is_unsettled else None,
            last_save_at=self._last_save_at,
            awaited=self._asked | self._waiters.depths,
            is_likely_run_due=self._likely == "due",
            is_full=verified == "full",
        )

    def _start(self, plan: Plan, *, is_overdue: bool) -> Start:
        assert self._running is None
        self._is_idle = False
        self._running = _Running(plan.step, dict(self._unanswered), is_overdue)
        self._waiters.cover()
        return Start(plan)

    def _outdate(self) -> None:
        if self._running:
            self._running.is_current = False

    def _is_protected(self, but: int | None = None) -> bool:
        """Whether the step runs to its end, so that steady saves cannot starve the verdict."""
        running, depths = self._running, self._waiters.covered_depths(but)
        if running and running.step is Step.LIKELY:
            return "likely" in depths
        return bool(running and running.step.is_cold_run and (running.is_overdue or depths))

    def _cancel(self) -> list[Command]:
        """Only once: a second time would cut the clean-up short."""
        if self._running is None or self._running.is_cancelled:
            return []
        self._running.is_cancelled = True
        return [Cancel()]


def _publish(stage: Stage, events: Events) -> Publish:
    complaints = islice(chain.from_iterable(events.values()), _MOST_COMPLAINTS)
    return Publish(stage, list(events), list(complaints))
