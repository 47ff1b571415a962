"""The one owner of what is pending, what is running and which results are current.

It is pure: each method is an event, time is passed in, and commands come back. It holds nothing
that a restart needs: pending work is in the store, and unanswered events are on the board.
"""

import math
from collections.abc import Collection, Mapping
from itertools import chain, islice
from typing import Literal

from mouse.engine.planning.change_log import Change, ChangeLog
from mouse.engine.planning.commands import (
    Cancel,
    Command,
    CutShort,
    Publish,
    PublishError,
    Sleep,
    Start,
)
from mouse.engine.planning.hold import Hold
from mouse.engine.planning.plan import HOLDING, Plan, RequestedRun, Step
from mouse.engine.planning.policy import OVERDUE_S, Hints, Situation, next_step
from mouse.engine.planning.running import Events, Running, RunSize
from mouse.engine.planning.stored import StoredState
from mouse.engine.planning.waiters import Waiters
from mouse.model.report import Stage, Verified

_PAUSE_AFTER_AN_ERROR_S = 5.0
_MOST_COMPLAINTS = 100  # in one result
_MOST_LIKELY_RUNS_LOST = 3  # in a row; an overdue verdict then goes first
_MOST_IDLE_TASKS_LOST = 3


class StateMachine:
    def __init__(self, stored: StoredState, now: float) -> None:
        self._stored = stored
        self._changes = ChangeLog()
        self._needs_check = False  # only a cold run can say whether the store is current
        self._likely: Literal["due", "ran", "empty"] = "due"  # for the files as they are
        self._running: Running | None = None
        self._unanswered: dict[int, list[str]] = {}
        self._error_posted_through = -1  # a `seq`
        self._waiters = Waiters()
        self._asked: set[Verified] = set()  # depths that are wanted now, unless a save comes first
        self._failures: Literal["none", "seen", "confirmed"] = "none"  # since the last save
        self._likely_runs_lost = 0  # to saves, since a cold run last began
        self._idle_tasks_lost = 0  # to new files that no test uses, since an input last changed
        self._is_resuming = False  # a cold run was stopped, and none has finished since
        self._now = self._last_save_at = self._resumes_at = now
        self._unsettled_since: float | None = None
        self._is_idle = self._is_paused = self._is_held = False
        self._suspensions = 0  # runs in somebody's terminal, which pause it while they last
        self._is_focused = False
        self._hold = Hold()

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
    def has_new_failures(self) -> bool:
        """Whether tests have failed on the files as they are, in runs that have no verdict yet."""
        return self._failures != "none"

    @property
    def keeps_a_save_waiting(self) -> bool:
        running = self._running
        return bool(running and running.has_missed_a_save and not running.is_cancelled)

    @property
    def deadline(self) -> float:
        """When the step under way is to be stopped, as things stand."""
        running, waiters = self._running, self._waiters
        if running is None or running.is_cancelled:
            return math.inf
        covered = waiters.covered_depths
        if running.step is Step.LIKELY and "likely" in covered:
            return math.inf
        if running.step is Step.LIKELY and not running.is_outdated:
            # Whoever saved and then asked wants the verdict, unless a first failure will do.
            is_of_use = waiters.any_fails_fast and not self.has_new_failures
            is_brief = waiters.has_joined_since(self._last_save_at) and not is_of_use
            return running.ends_at(is_awaited=bool(waiters.depths - {"likely"}), is_brief=is_brief)
        if not running.step.is_cold_run:
            return running.began_at if running.is_outdated else math.inf
        is_starved = waiters.is_any_starved(running.began_at, if_covered=True)
        if not running.is_outdated or "full" in covered or is_starved:
            return math.inf
        return running.yields_at(is_awaited=bool(covered))

    @property
    def is_paused(self) -> bool:
        return self._is_paused

    @property
    def is_idle(self) -> bool:
        return self._is_idle and not self._waiters

    @property
    def is_suspended(self) -> bool:
        return self._suspensions > 0

    def activity(self) -> str:
        if self._is_paused or self.is_suspended:
            return "paused"
        if self._running:
            return self._running.step.value
        if self._is_held:
            return HOLDING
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
        if not (self._running and self._running.step.is_cold_run):
            self._failures = "none"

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
            running.answers = dict(self._unanswered)
            running.has_missed_a_save = running.is_outdated = False
            self._waiters.cover()
        else:
            self.check_needed()

    def run_sized(self, size: RunSize, now: float) -> None:
        """Of the cold run under way."""
        self._under_way.size = size
        self._waiters.note_tests_left(size.tests_left, now)

    def testing_began(self, now: float) -> None:
        self._under_way.testing_since = now

    def failure_seen(self, *, is_confirmed: bool) -> bool:
        """False if the run under way is for older files."""
        running = self._under_way
        if running.is_outdated or not (running.is_current or running.step.is_cold_run):
            return False
        if self._failures != "confirmed":
            self._failures = "confirmed" if is_confirmed else "seen"
        return True

    # Events

    def time_passed(self, now: float) -> list[Command]:
        """While a step is under way: at its `deadline`, and after any news from it."""
        self._now, running = now, self._running
        answers = self._fail_fast()
        if running is None or now < self.deadline:
            return answers
        if not running.is_outdated:
            running.is_cut_short = True
            return [*answers, CutShort()]
        if not running.step.is_idle_task:
            self._waiters.note_setback()
            self._is_resuming |= running.step.is_cold_run
            self._likely_runs_lost += running.step is Step.LIKELY
        return answers + self._cancel()

    def changes_posted(
        self, events: Events, now: float, *, has_changes: bool, has_inputs: bool
    ) -> list[Command]:
        """Their files have been read. `has_inputs` says that a file which tests use has changed."""
        self._unanswered |= events
        self._now = now
        if has_changes:
            self._last_save_at = now
            self._asked.clear()
        elif self.step is Step.REWARM:
            return []  # a verdict is on its way, and a stream of such events would keep it off
        if has_inputs and self._running:
            self._running.has_missed_a_save = True
        if has_inputs:
            self._idle_tasks_lost = 0
            return self.work_outdated()
        self._is_idle, running = False, self._running
        if not (running and running.step.is_idle_task):
            return []
        are_new = has_changes and not any(self.changed_files.values())
        if are_new and self._idle_tasks_lost >= _MOST_IDLE_TASKS_LOST:
            return []  # they are probably its own tests' files, so it would never finish
        self._idle_tasks_lost += are_new and not running.is_cancelled
        return self._cancel()

    def work_outdated(self) -> list[Command]:
        """Whatever is running would give its verdict for what is no longer so."""
        self._is_idle, self._failures = False, "none"
        self._outdate()
        if self._running:
            self._running.is_outdated = True
        return self.time_passed(self._now)

    def waiter_joined(
        self, waiter: int, depth: Verified, now: float, *, fails_fast: bool = False
    ) -> list[Command]:
        """Every save from before its call has been read."""
        running = self._running
        is_covered = bool(running and running.is_current)
        self._waiters.join(waiter, depth, now, fails_fast=fails_fast, is_covered=is_covered)
        answers = self.answer_waiters()
        if waiter not in self._waiters:
            return answers
        self._is_idle = False
        is_idle_task = running and running.step.is_idle_task
        return answers + (self._cancel() if is_idle_task else self.time_passed(now))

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

    def suspension_began(self) -> list[Command]:
        self._suspensions += 1
        return self._cancel()

    def suspension_ended(self) -> None:
        self._suspensions -= 1
        self._is_idle, self._unsettled_since = False, None

    def focus_changed(self, *, is_on: bool) -> None:
        self._is_focused = is_on

    def manual_runs_seen(self, runs: Collection[int], now: float) -> list[Command]:
        """Tests that were started by hand, by process id. A step that is waited for goes on."""
        begins = self._hold.runs_seen(runs, now)
        is_awaited = self._waiters and self._running and not self._running.step.is_idle_task
        return self._cancel() if begins and not is_awaited else []

    def test_hung(self) -> list[Command]:
        """A save that may fix a hang does not wait for the hang's timeout."""
        if not (self.keeps_a_save_waiting and self._waiters.give_up_run()):
            return []
        self._unsettled_since = None
        return self._cancel()

    # Steps

    def answer_waiters(self) -> list[Command]:
        """Before `advance`, since another process may have done their work."""
        return [*self._waiters.answer(self._answerable), *self._fail_fast()]

    def advance(self, now: float, hints: Hints) -> Start | Sleep:
        """Whenever no step is under way."""
        self._now, situation = now, self._situation(now)
        self._unsettled_since, self._is_held = situation.unsettled_since, False
        held_until = self._hold.until(now, is_awaited=bool(situation.awaited))
        if self._is_paused or self.is_suspended:
            return Sleep(None)
        if now < self._resumes_at:
            return Sleep(self._resumes_at)
        if isinstance(step := next_step(situation, hints), Step):
            if held_until is not None:
                self._is_idle, self._is_held = False, True
                return Sleep(held_until)
            is_overdue = situation.is_urgent and not situation.awaited
            plan = Plan(step, is_urgent=is_overdue or bool(self._asked))
            return self._start(plan, situation.overdue_for_s)
        was_idle, self._is_idle = self._is_idle, situation.unsettled_since is None
        return Sleep(step, has_become_idle=self._is_idle and not was_idle)

    def run_requested(self, requested: RequestedRun) -> Start:
        return self._start(Plan(Step.REQUESTED, requested), 0)

    def likely_run_finished(self, *, had_tests: bool) -> list[Command]:
        running = self._under_way
        # Files that came and went would do so again under another such run.
        has_same_files = not running.is_outdated and running.changes == self._changes.contents()
        if running.is_current or has_same_files:
            self._likely = "ran" if had_tests else "empty"
        else:
            self._likely_runs_lost += not running.is_cancelled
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
        self._unsettled_since, self._failures, self._is_resuming = None, "none", False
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
        if running.step is Step.LIKELY and running.is_current:
            self._likely, self._resumes_at = "empty", now  # the settled run may still work
        latest = max(running.answers, default=-1)
        if not running.step.is_cold_run or latest <= self._error_posted_through:
            return []
        self._error_posted_through = latest
        return [PublishError(list(running.answers))]

    @property
    def _under_way(self) -> Running:
        assert self._running
        return self._running

    @property
    def _answerable(self) -> Verified:
        """No waiter hears of a verdict before the board does."""
        verified = self.verified
        return "none" if self._unanswered and verified != "likely" else verified

    def _situation(self, now: float) -> Situation:
        # Under a focus no verdict is overdue, however long the saves go on.
        verified, since = self.verified, None if self._is_focused else self._unsettled_since
        is_unsettled = self._unanswered or verified in ("none", "likely")
        is_overdue = since is not None and now >= since + OVERDUE_S
        return Situation(
            now=now,
            unsettled_since=(now if since is None else since) if is_unsettled else None,
            last_save_at=self._last_save_at,
            awaited=self._asked | self._waiters.depths,
            is_likely_run_due=self._likely == "due",
            is_starved=self._waiters.is_any_starved(now)
            or (is_overdue and self._likely_runs_lost >= _MOST_LIKELY_RUNS_LOST),
            is_full=verified == "full",
            has_run_the_focus=self._is_focused and verified == "likely",
        )

    def _start(self, plan: Plan, overdue_for_s: float) -> Start:
        assert self._running is None
        self._is_idle = False
        if plan.step.is_cold_run:
            self._likely_runs_lost = 0
        answers = dict(self._unanswered)
        self._running = Running(
            plan.step,
            answers,
            self._now,
            overdue_for_s,
            self._is_resuming,
            self._changes.contents(),
        )
        self._waiters.cover()
        return Start(plan)

    def _outdate(self) -> None:
        if self._running:
            self._running.is_current = False

    def _fail_fast(self) -> list[Command]:
        if self._failures != "confirmed":
            return []
        return [*self._waiters.fail_fast("likely" if self.verified == "likely" else "none")]

    def _cancel(self) -> list[Command]:
        """Only once: a second time would cut the clean-up short."""
        if self._running is None or self._running.is_cancelled:
            return []
        self._running.is_cancelled = True
        return [Cancel()]


def _publish(stage: Stage, events: Events) -> Publish:
    complaints = islice(chain.from_iterable(events.values()), _MOST_COMPLAINTS)
    return Publish(stage, list(events), list(complaints))
