"""The one owner of the daemon's state: takes saves and waiters in, and runs one step at a time."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from itertools import islice

import structlog

from blackboard import BlackboardError
from mouse.daemon.events.publisher import Publisher
from mouse.daemon.events.results import result_event
from mouse.engine.execution.run import CompletedRun
from mouse.engine.planning.policy import Situation, Step, next_step
from mouse.engine.planning.waiters import Waiter, Waiters
from mouse.engine.session import Session
from mouse.model.errors import MouseError
from mouse.model.report import DaemonState, Stage, StatusReport, Verified
from mouse.runners.process.priority import priorities

log = structlog.get_logger()

_PAUSE_AFTER_AN_ERROR_S = 5.0
_MOST_COMPLAINTS = 100  # in one result


@dataclass
class Running:
    step: Step
    generation: int
    answers: list[int]
    is_overdue: bool
    is_outdated: bool = False
    task: asyncio.Task[None] = field(init=False)


class Scheduler:
    def __init__(self, session: Session, publisher: Publisher) -> None:
        self._session = session
        self._publisher = publisher
        self._news = asyncio.Event()
        self._unanswered: dict[int, list[str]] = {}  # what was wrong with each event, by `seq`
        self._told_of_an_error: list[int] = []  # the latest `seq` that has been
        self._waiters = Waiters()
        self._asked: set[str] = set()  # depths that are wanted now, unless a save comes first
        self._running: Running | None = None
        self._last_save_at = time.monotonic()
        self._unsettled_since: float | None = None
        self._is_idle = False
        self.is_paused = False
        self.last_busy_at = time.monotonic()
        self.leaves_when_idle = False
        self.notes: Callable[[], list[str]] = list
        self.after_step: list[Callable[[], None]] = []
        self.on_change: Callable[[], None] = lambda: None
        self.is_fatal: Callable[[BaseException], bool] = lambda error: False
        self.problem: BaseException | None = None  # that ended the latest try at a verdict

    def saved(self, complaints: dict[int, list[str]], changed: list[str]) -> None:
        """Events have been taken in, each with what is wrong with it; `changed` files differ."""
        self._unanswered |= complaints
        if not changed and self.step is Step.REWARM:
            return  # a verdict is on its way, and a stream of such events would keep it off
        if changed:
            self._last_save_at = time.monotonic()
            self._asked.clear()
        self.stir(interrupt=any(map(self._session.coordinator.outputs.is_input, changed)))

    def stir(self, *, interrupt: bool = False) -> None:
        """Something may have to be done. `interrupt` says that what is running is out of date."""
        self._is_idle = False
        self._news.set()
        self.on_change()
        if (running := self._running) is None:
            return
        running.is_outdated |= interrupt
        is_idle_task = running.step not in (Step.LIKELY, Step.SETTLE, Step.FULL)
        if (interrupt and not self._is_protected(running)) or (is_idle_task and self._unanswered):
            self._cancel()

    async def wait(self, depth: Verified) -> StatusReport:
        try:
            if (
                depth == "full"
                and await self._session.coordinator.full_check.require_run_if_changed()
            ):
                self.stir(interrupt=self.step in (Step.SETTLE, Step.FULL))
            with self._waiters.joined(depth) as waiter:
                self._answer_waiters(None)
                if not waiter.answer.done():
                    self._hurry_for(waiter)
                with priorities.awaited():
                    return await waiter.answer
        finally:
            self.last_busy_at = time.monotonic()

    def run_again(self, *, everything: bool) -> None:
        """What is failing, or everything, although nothing has changed."""
        if self._session.enqueue_again(everything=everything):
            self._asked.add("full" if everything else "settled")
            self.is_paused = False
            self.stir(interrupt=True)

    async def pause(self) -> None:
        """Returns once nothing is running."""
        self.is_paused = True
        self.on_change()
        if self._running:
            self._cancel()
            await asyncio.wait([self._running.task])

    def resume(self) -> None:
        self.is_paused, self._unsettled_since = False, None
        self.stir()

    def status(self, verified: Verified | None = None) -> StatusReport:
        if self.is_paused:
            activity = "paused"
        elif self._running and not self._running.task.done():
            activity = self._running.step.value
        else:
            activity = "idle" if self._is_idle else "waiting for quiet"
        daemon = DaemonState(running=True, pid=os.getpid(), activity=activity, notes=self.notes())
        return self._session.status(daemon, verified)

    @property
    def step(self) -> Step | None:
        return self._running.step if self._running else None

    @property
    def is_wanted(self) -> bool:
        return bool(self._waiters) or not self._is_idle

    async def run(self) -> None:
        while True:
            self._news.clear()
            self.on_change()
            situation = self._situation()
            step = None if self.is_paused else next_step(situation)
            if isinstance(step, Step):
                await self._take(step, is_overdue=situation.is_urgent and not situation.awaited)
                continue
            if situation.unsettled_since is None and not (self._is_idle or self.is_paused):
                self._is_idle, self.last_busy_at = True, time.monotonic()
                self._session.idle.prewarm()
                self._publisher.agent_status("idle")
            with suppress(TimeoutError):
                async with asyncio.timeout(step and step - time.monotonic()):
                    await self._news.wait()

    def _situation(self) -> Situation:
        session, now = self._session, time.monotonic()
        if self._unanswered or session.verified in ("none", "likely"):
            self._unsettled_since = self._unsettled_since or now
        else:
            self._unsettled_since = None
        return Situation(
            now=now,
            unsettled_since=self._unsettled_since,
            last_save_at=self._last_save_at,
            awaited=self._asked | {waiter.depth for waiter in self._waiters.unanswered()},
            full_interval=session.workspace.settings.full_interval,
            wants_likely=session.wants_likely,
            is_full=lambda: session.verified == "full",
            has_nothing_to_run=lambda: session.has_nothing_to_run,
            is_cold=lambda: (
                session.idle.wants_preparing(exactly=False) and bool(session.changed_files)
            ),
            wants_preparing=lambda: session.idle.wants_preparing(exactly=True),
            wants_bisecting=lambda: session.idle.wants_bisecting,
            wants_tracing=lambda: session.idle.wants_tracing,
        )

    async def _take(self, step: Step, *, is_overdue: bool) -> None:
        self._is_idle = False
        generation = self._session.workspace.files.generation
        running = self._running = Running(step, generation, list(self._unanswered), is_overdue)
        self._waiters.cover()
        running.task = asyncio.create_task(self._perform(running))
        try:
            while not (await asyncio.wait([running.task], timeout=1))[0]:
                self._abandon_if_hung(running)
        finally:
            self._cancel()
            await asyncio.wait([running.task])
            self._running = None
        error = None if running.task.cancelled() else running.task.exception()
        if error and self.is_fatal(error):
            raise error
        for follow_up in self.after_step:
            follow_up()
        if error:
            is_expected = isinstance(error, MouseError)
            log.error(f"{step.value} failed: {error}", exc_info=None if is_expected else error)
            self._waiters.fail(error)
            if running.step in (Step.SETTLE, Step.FULL):
                self.problem = error
            self._own_up(error, running)
            await asyncio.sleep(_PAUSE_AFTER_AN_ERROR_S)

    def _own_up(self, error: BaseException, running: Running) -> None:
        """Subscribers must not wait in vain. Their events stay owed a real answer."""
        if (
            running.step in (Step.SETTLE, Step.FULL)
            and running.answers[-1:] > self._told_of_an_error
        ):
            self._told_of_an_error = running.answers[-1:]
            with suppress(BlackboardError):
                self._publisher.problem(str(self._session.workspace.root), error, running.answers)

    async def _perform(self, running: Running) -> None:
        session = self._session
        match running.step:
            case Step.LIKELY:
                if completed := await session.likely():
                    self._publish(completed, "likely", running)
                    self._answer_waiters("likely")
            case Step.SETTLE | Step.FULL:
                with priorities.awaited() if self._asked or running.is_overdue else nullcontext():
                    completed = await session.settle(full=running.step is Step.FULL)
                self._conclude(completed, running)
            case Step.REWARM | Step.PREPARE:
                await session.idle.prepare(exactly=running.step is Step.PREPARE)
            case Step.TRACE:
                await session.idle.trace()
            case Step.BISECT:
                await session.idle.bisect()

    def _conclude(self, completed: CompletedRun, running: Running) -> None:
        self.problem = None
        if completed.parts and self._session.coordinator.outputs.found_saves:
            self._waiters.uncover_latecomers()  # they may have saved before they asked
        if not running.is_outdated:
            self._asked -= {"settled", "full"} if running.step is Step.FULL else {"settled"}
        if self._session.verified in ("settled", "full"):
            running.answers = list(self._unanswered)  # those that came meanwhile changed nothing
        if running.answers or completed.report.suites or completed.report.errors:
            self._publish(completed, "settled", running)
        if running.answers:
            self._session.workspace.revisions.answer_through(running.answers[-1])
            for seq in running.answers:
                del self._unanswered[seq]
        self._unsettled_since = None
        is_whole = running.step is Step.FULL or completed.files_tested == ["*"]
        self._answer_waiters("full" if is_whole else "settled")

    def _publish(self, completed: CompletedRun, stage: Stage, running: Running) -> None:
        lines = (line for seq in running.answers for line in self._unanswered[seq])
        complaints = list(islice(lines, _MOST_COMPLAINTS))
        self._publisher.result(
            result_event(completed, stage, self.status(), running.answers, complaints)
        )

    def _answer_waiters(self, reached: Verified | None) -> None:
        present = self._session.verified
        if self._unanswered and present != "likely":
            present = "none"
        for waiter, depth in self._waiters.satisfied(present, reached):
            waiter.answer.set_result(report := self.status(depth))
            if reached:
                report.daemon.activity = self._next_activity()

    def _next_activity(self) -> str:
        """The step that gives an answer is over by the time that it is read."""
        situation = self._situation()
        if isinstance(step := next_step(situation), Step):
            return step.value
        return "idle" if situation.unsettled_since is None else "waiting for quiet"

    def _hurry_for(self, waiter: Waiter) -> None:
        running = self._running
        self._is_idle = False
        self._news.set()
        if running is None:
            return
        generation = self._session.workspace.files.generation
        waiter.came_late = True
        waiter.is_covered = running.generation == generation and not running.is_outdated
        serves = running.step in (Step.SETTLE, Step.FULL) or (
            running.step is Step.LIKELY and waiter.depth == "likely"
        )
        if not (serves or self._is_protected(running, but=waiter)):
            self._cancel()

    def _is_protected(self, running: Running, but: Waiter | None = None) -> bool:
        """Whether it runs to its end, so that steady saves cannot starve the verdict."""
        depths = self._waiters.covered_depths(but)
        if running.step is Step.LIKELY:
            return "likely" in depths
        return running.step in (Step.SETTLE, Step.FULL) and (running.is_overdue or bool(depths))

    def _abandon_if_hung(self, running: Running) -> None:
        """A save that may fix a hang does not wait for the hang's timeout."""
        hangs_at = self._session.coordinator.hangs_at
        if (
            hangs_at
            and time.monotonic() > hangs_at
            and self._session.has_saves_since(running.generation)
        ):
            self._unsettled_since = None
            self._cancel()

    def _cancel(self) -> None:
        """Only once: a second time would cut the teardown short."""
        if self._running and not self._running.task.cancelling():
            self._running.task.cancel()
