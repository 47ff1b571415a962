"""Keeps the state machine told of the project, and executes its plans."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import nullcontext
from pathlib import Path

from mouse.engine.execution.monitor import RecentPaths, RunMonitor, without_a_watcher
from mouse.engine.execution.news import RunNews
from mouse.engine.execution.observer import RunObserver
from mouse.engine.execution.run import CompletedRun, RunCoordinator
from mouse.engine.execution.unbuilt import may_not_build
from mouse.engine.executor.protocol import Executor
from mouse.engine.hints import WorkspaceHints
from mouse.engine.idle import IdleTasks
from mouse.engine.planning.change_log import Change
from mouse.engine.planning.commands import Command
from mouse.engine.planning.naming import Naming
from mouse.engine.planning.pending import enqueue_again, enqueue_moved_environments, stored_state
from mouse.engine.planning.plan import Plan, Step
from mouse.engine.planning.requested import RequestedScope
from mouse.engine.planning.scopes import DueScope, Scope
from mouse.engine.planning.state_machine import StateMachine
from mouse.engine.sharing.sharing import Sharing
from mouse.engine.workspace.detection import SuiteDetector
from mouse.engine.workspace.files import digests_of
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.present.phrases import listed
from mouse.runners.process.priority import priorities


class Session:
    def __init__(
        self,
        workspace: Workspace,
        executor: Executor,
        observer: RunObserver,
        recent_paths: RecentPaths = without_a_watcher,
    ) -> None:
        self.workspace = workspace
        self._machine = StateMachine(stored_state(workspace), time.monotonic())
        self._untold = workspace.files.track()  # the changes that the machine has not heard of
        self._detector = SuiteDetector(workspace)
        self._monitor = RunMonitor(workspace, observer, recent_paths, self._accept)
        self._outputs, self._full_check = self._monitor.outputs, self._monitor.full_check
        self.news = RunNews(self._machine)
        self._coordinator = RunCoordinator(workspace, executor, self._monitor, observer, self.news)
        self._sharing = Sharing(workspace)
        self._idle = IdleTasks(workspace, executor, self._monitor, self._sharing)
        self.hints = WorkspaceHints(
            workspace, self._outputs, self._idle, lambda: self._machine.changed_files
        )

    def state(self) -> StateMachine:
        """The state machine, once it has heard of all that has happened. Do not keep it."""
        workspace, machine = self.workspace, self._machine
        workspace.refresh()
        old, now = digests_of(self._untold.take()), workspace.files.digests
        changes = {path: Change(old[path], now.get(path)) for path in old}
        if changes := {path: each for path, each in changes.items() if each.old != each.new}:
            machine.files_changed(changes)
        machine.store_changed(stored_state(workspace))
        return machine

    async def execute(self, plan: Plan) -> CompletedRun | None:
        """None if it was an idle task, or a likely run with nothing to say."""
        with priorities.awaited() if plan.is_urgent and plan.step.is_cold_run else nullcontext():
            match plan.step:
                case Step.LIKELY:
                    return await self._likely_run()
                case Step.SETTLE | Step.FULL:
                    full = plan.step is Step.FULL
                    return await self._cold_run(DueScope(self.workspace, self._detector, full=full))
                case Step.REQUESTED:
                    assert plan.requested
                    return await self._cold_run(RequestedScope(self.workspace, plan.requested))
                case Step.REWARM | Step.PREPARE:
                    await self._idle.prepare(exactly=plan.step is Step.PREPARE)
                case Step.TRACE:
                    await self._idle.trace()
                case Step.BISECT:
                    await self._idle.bisect()
                case Step.RECORD:
                    await self._idle.record()
        return None

    async def record(self, runtimes: list[SuiteRuntime]) -> None:
        """For `mouse run --record`, once they have run whole."""
        await self._idle.record(runtimes)

    async def publish(self) -> None:
        """For `mouse run`. A daemon does it when it is idle."""
        await self._sharing.publish()

    async def open(self, catch_up: Callable[[], Awaitable[None]]) -> None:
        """For a daemon. `catch_up` brings in the saves that were made while none ran."""
        workspace = self.workspace
        if not workspace.revisions.latest:
            await workspace.rescan()
            self._untold.take()  # a new project's files are no saves
        await catch_up()
        scope = DueScope(workspace, self._detector, full=False)
        await scope.suites_to_lock()
        await scope.enqueue()
        enqueue_again(workspace, workspace.runtimes)
        await workspace.read_routes()
        if workspace.problem:
            self._machine.check_needed()  # so that a result says what the problem is

    async def read(self, paths: Collection[str]) -> list[str]:
        """Takes these paths in as saves. Returns the files whose content changed."""
        changed = self.workspace.take_in(await self.workspace.files.look(paths))
        self._outputs.noticed(changed)
        self._monitor.unposted.difference_update(paths)
        return changed

    async def take_unposted(self, paths: Collection[str]) -> list[str]:
        """The saves among these paths, and any that a run found, which no event has yet named."""
        files = self.workspace.files
        saves = self._saves_among(files.differing(await files.look(paths)))
        unposted, self._monitor.unposted = self._monitor.unposted, set()
        return sorted(unposted.union(saves))

    async def unread_saves(self) -> list[str]:
        """It scans the project, and waits for no tool."""
        return self._saves_among(await self.workspace.files.changed_on_disk())

    async def parse_changes(self) -> None:
        """So that the hints need not."""
        await self.workspace.files.compare_ahead(self.state().changed_files)

    @property
    def is_paused(self) -> bool:
        """This and the next three read no store, so they still work after one has failed."""
        return self._machine.is_paused

    @property
    def is_suspended(self) -> bool:
        return self._machine.is_suspended

    def waiter_left(self, waiter: int) -> None:
        self._machine.waiter_left(waiter)

    def suspension_ended(self) -> None:
        self._machine.suspension_ended()

    async def set_focus(self, names: Sequence[str], cwd: Path) -> None:
        """No names end it. Raises MouseError, and then leaves it as it was."""
        workspace = self.workspace
        if names and workspace.problem:
            raise workspace.problem
        focus = await Naming(workspace, workspace.on_save, cwd).add_all(names, workspace.on_save)
        if names and not focus.tests:
            raise MouseError(
                f"{listed(focus.names)} stands for no test that runs on a save",
                hint="name a test, or a file or folder of tests",
            )
        workspace.focus = focus
        self._machine.focus_changed(is_on=bool(names))

    def is_input(self, path: str) -> bool:
        return self._outputs.is_input(path)

    @property
    def deadline(self) -> float:
        return self._machine.deadline

    def time_passed(self) -> list[Command]:
        """While a step is under way."""
        commands = self._machine.time_passed(time.monotonic())
        return commands + (self.state().test_hung() if self._coordinator.has_a_hang() else [])

    def cut_likely_run_short(self) -> None:
        self._coordinator.cut_likely_run_short()

    def prewarm(self) -> None:
        self._idle.prewarm()

    def enqueue_rerun(self, *, everything: bool) -> bool:
        """What is failing, or everything. False if there is nothing to run again."""
        whole = "a full run was asked for" if everything else None
        return enqueue_again(self.workspace, self.workspace.audited, whole=whole)

    def enqueue_moved_environments(self) -> bool:
        """Whether packages were installed or removed."""
        has_moved = enqueue_moved_environments(self.workspace)
        if has_moved and self.workspace.problem:
            self._machine.check_needed()  # it may be fixed
        return has_moved

    async def outdate_full_run_if_changed(self) -> bool:
        """True if an untracked file has changed, so that the last full run no longer counts."""
        return await self._full_check.require_run_if_changed()

    async def _likely_run(self) -> CompletedRun | None:
        await self.parse_changes()
        changed = self.state().changed_files
        order = {path: place for place, path in enumerate(changed)}
        edits = sorted(self.workspace.files.edits_from(changed), key=lambda edit: order[edit.path])
        run = await self._coordinator.likely(edits, sorted(changed))
        if run and run.report.status == "pass" and may_not_build(self.workspace, run.parts, edits):
            return None
        return run

    async def _cold_run(self, scope: Scope, *, may_start_over: bool = True) -> CompletedRun:
        self.workspace.health.check()
        if may_start_over and (pause_s := self._outputs.generated.pause_s):
            await asyncio.sleep(pause_s)
        async with self._monitor.locked(await scope.suites_to_lock()):
            await self._monitor.rescan()
            if not (may_start_over and scope.may_have_other_suites()):
                await scope.enqueue()
                if await self._sharing.adopt(scope.suites_that_may_reuse(), self._monitor.accept):
                    await scope.enqueue()  # files may have changed meanwhile
                await scope.prepare()
                state = self.state()
                state.tests_chosen(with_current_settings=not scope.may_have_other_suites())
                plans, changed = scope.plans(), scope.changed_files(sorted(state.changed_files))
                return await self._coordinator.cold(plans, changed, scope.coverage(plans))
        return await self._cold_run(scope, may_start_over=False)

    def _saves_among(self, paths: list[str]) -> list[str]:
        return [path for path in paths if not self._outputs.is_written(path)]

    def _accept(self, paths: list[str]) -> None:
        enqueued, now = self.workspace.enqueued, self.workspace.files.digests
        for path in paths:
            self._untold.before.pop(path, None)
        self._machine.outputs_accepted(
            {p: Change(enqueued.digest_of(p), now.get(p)) for p in paths}
        )
