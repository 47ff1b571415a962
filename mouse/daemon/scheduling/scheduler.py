"""Drives the state machine: gives it events and the time, and carries out its commands."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import count

from blackboard import BlackboardError
from mouse.daemon import logs
from mouse.daemon.events.publisher import Publisher
from mouse.daemon.events.relay import Relay
from mouse.daemon.events.results import result_event
from mouse.daemon.memory import release_free_memory
from mouse.daemon.scheduling.activities import describe
from mouse.daemon.scheduling.status import DaemonStatus
from mouse.engine.execution.run import CompletedRun
from mouse.engine.planning.commands import (
    Answer,
    Cancel,
    Command,
    CutShort,
    Publish,
    PublishError,
    Start,
)
from mouse.engine.planning.plan import Plan, Step
from mouse.engine.planning.running import Events
from mouse.engine.session import Session
from mouse.model.errors import MouseError
from mouse.model.report import StatusReport, Verified
from mouse.runners.process.priority import priorities

_HANG_CHECK_INTERVAL_S = 1.0


class Scheduler:
    def __init__(
        self,
        session: Session,
        status: DaemonStatus,
        publisher: Publisher,
        relay: Relay,
        *,
        is_fatal: Callable[[BaseException], bool],
        after_step: Sequence[Callable[[], None]] = (),
        leaves_when_idle: bool = False,
    ) -> None:
        self._session = session
        self._status = status
        self._publisher = publisher
        self._relay = relay
        self._is_fatal = is_fatal
        self._after_step = after_step
        self._news = asyncio.Event()
        session.news.on_news = self._news.set
        self._task: asyncio.Task[None] | None = None  # of the step under way
        self._answers: dict[int, asyncio.Future[StatusReport]] = {}  # by waiter
        self._waiter_ids = count()
        self.step: Step | None = None
        self.between_steps = asyncio.Lock()  # no step starts while another task holds it
        self.last_used_at = time.monotonic()
        self.leaves_when_idle = leaves_when_idle
        self.problem: MouseError | None = None  # that ended the latest try at a verdict

    def status(self, verified: Verified | None = None) -> StatusReport:
        return self._status.report(verified)

    def note_use(self) -> None:
        self.last_used_at = time.monotonic()

    def changes_posted(self, events: Events, changed: list[str]) -> None:
        """The events' files have been read, and `changed` differ."""
        has_inputs = any(map(self._session.is_input, changed))
        self._obey(
            self._session.state().changes_posted(
                events, time.monotonic(), has_changes=bool(changed), has_inputs=has_inputs
            )
        )
        self.wake()

    def check_environments(self) -> None:
        if self._session.enqueue_moved_environments():
            self._obey(self._session.state().work_outdated())
            self.wake()

    def manual_runs_seen(self, runs: Collection[int]) -> None:
        self._obey(self._session.state().manual_runs_seen(runs, time.monotonic()))

    def retry_failures(self) -> None:
        """Unlike `run_again`, this is nobody's request, so a pause stands."""
        if self._session.enqueue_rerun(everything=False):
            self._obey(self._session.state().work_outdated())
            self.wake()

    async def wait(self, depth: Verified, *, fails_fast: bool = False) -> StatusReport:
        session, waiter = self._session, next(self._waiter_ids)
        if depth == "full" and await session.outdate_full_run_if_changed():
            self._obey(session.state().work_outdated())
        answer: asyncio.Future[StatusReport] = asyncio.Future()
        self._answers[waiter] = answer
        try:
            state, now = session.state(), time.monotonic()
            self._obey(state.waiter_joined(waiter, depth, now, fails_fast=fails_fast))
            if not answer.done():
                self.wake()
            with priorities.awaited():
                return await answer
        finally:
            del self._answers[waiter]
            self.note_use()
            session.waiter_left(waiter)
            self._news.set()  # a run may have gone on only for it

    def run_again(self, *, everything: bool) -> None:
        """What is failing, or everything, although nothing has changed."""
        if self._session.enqueue_rerun(everything=everything):
            self._obey(self._session.state().rerun_asked("full" if everything else "settled"))
            self.wake()

    async def pause(self) -> None:
        """Returns once nothing is running."""
        self._obey(self._session.state().paused())
        self.wake()
        if self._task:
            await asyncio.wait([self._task])

    @asynccontextmanager
    async def suspended(self) -> AsyncIterator[None]:
        """Nothing runs in the block. Unlike `resume`, its end leaves a pause as it is."""
        self._obey(self._session.state().suspension_began())
        try:
            self.wake()
            if self._task:
                await asyncio.wait([self._task])
            yield
        finally:
            self._session.suspension_ended()
            self.wake()

    def resume(self) -> None:
        self._session.state().resumed()
        self.wake()

    def wake(self) -> None:
        self._news.set()
        self._relay.changed()

    async def run(self) -> None:
        session = self._session
        while True:
            self._news.clear()
            self._relay.changed()
            async with self.between_steps:
                await session.parse_changes()
                state = session.state()
                self._obey(state.answer_waiters())
                command = state.advance(time.monotonic(), session.hints)
                if isinstance(command, Start):
                    await self._take_step(command.plan)
                    continue
            if command.has_become_idle:
                self.note_use()
                session.prewarm()
                release_free_memory()
                self._publisher.agent_status("idle")
            with suppress(TimeoutError):
                async with asyncio.timeout(command.until and command.until - time.monotonic()):
                    await self._news.wait()

    async def _take_step(self, plan: Plan) -> None:
        session = self._session
        task = asyncio.create_task(self._perform(plan))
        self._task, self.step = task, plan.step
        try:
            await self._attend(task)
        finally:
            if not (task.done() or task.cancelling()):  # the daemon is stopping
                task.cancel()
            if not task.done():
                await asyncio.wait([task])
            self._task = self.step = None
        error = None if task.cancelled() else task.exception()
        if error and self._is_fatal(error):
            raise error
        if error:
            self._fail(plan.step, logs.reported(error, plan.step.value))
        else:
            session.state().step_ended()
        self._status.note_kills()
        self._relay.step_ended()
        for follow_up in self._after_step:
            follow_up()

    async def _attend(self, task: asyncio.Task[None]) -> None:
        """Until the step ends, gives the state machine the time whenever that may matter."""
        session = self._session
        task.add_done_callback(lambda _: self._news.set())
        while True:
            left_s = min(_HANG_CHECK_INTERVAL_S, session.deadline - time.monotonic())
            with suppress(TimeoutError):
                async with asyncio.timeout(left_s):
                    await self._news.wait()
            if task.done():
                return
            self._news.clear()
            self._obey(session.time_passed())

    async def _perform(self, plan: Plan) -> None:
        completed = await self._session.execute(plan)
        state = self._session.state()
        if plan.step is Step.LIKELY:
            self._obey(state.likely_run_finished(had_tests=completed is not None), completed)
        elif completed:
            self.problem, report = None, completed.report
            self._status.keep(completed)
            commands = state.cold_run_finished(
                has_news=bool(report.suites or report.errors),
                ran_everything=completed.ran_everything,
                found_saves=completed.has_late_saves,
            )
            self._obey(commands, completed)

    def _fail(self, step: Step, error: MouseError) -> None:
        self.problem = error if step.is_cold_run else self.problem
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(error)
        self._obey(self._session.state().step_failed(time.monotonic()))

    def _obey(self, commands: Iterable[Command], completed: CompletedRun | None = None) -> None:
        """`completed` is the run that has just finished, if one has."""
        session = self._session
        for command in commands:
            match command:
                case Cancel():
                    assert self._task
                    self._task.cancel()
                case CutShort():
                    session.cut_likely_run_short()
                case Publish(stage, answers, complaints):
                    assert completed
                    result = result_event(completed, stage, self.status(), answers, complaints)
                    self._publisher.result(result)
                    if answers and stage == "settled":
                        session.workspace.revisions.answer_through(answers[-1])
                case PublishError(answers):
                    assert self.problem
                    with suppress(BlackboardError):
                        self._publisher.error(str(session.workspace.root), self.problem, answers)
                case Answer(waiter, depth) if not self._answers[waiter].done():
                    report = self.status(depth)
                    if completed:  # its step is over by the time that the answer is read
                        now = time.monotonic()
                        describe(report.daemon, session.state().next_activity(now, session.hints))
                    self._answers[waiter].set_result(report)
