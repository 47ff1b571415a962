"""Starts the daemon's parts, and ends them leaving nothing behind."""

import asyncio
import gc
import os
import time
from collections.abc import Coroutine, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import structlog

from blackboard import Blackboard, BlackboardError
from mouse.daemon import instance_lock, logs
from mouse.daemon.events.intake import Intake
from mouse.daemon.events.publisher import Publisher
from mouse.daemon.events.relay import Relay
from mouse.daemon.events.watching import FileWatch
from mouse.daemon.integrations.bridges import Bridges
from mouse.daemon.integrations.orchestrator import Matrix
from mouse.daemon.integrations.orchestrator_folder import MatrixFolder
from mouse.daemon.integrations.systemd import Notifier
from mouse.daemon.memory import use_one_heap
from mouse.daemon.recovery.fatal_errors import FatalErrorHandler
from mouse.daemon.recovery.reexec import Handover
from mouse.daemon.recovery.upgrade import Installed
from mouse.daemon.scheduling.holding import hold_for_manual_runs
from mouse.daemon.scheduling.housekeeping import check_regularly, prune_regularly
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.daemon.scheduling.status import DaemonStatus
from mouse.daemon.server.control import Control
from mouse.daemon.server.socket import InstanceLock, bound
from mouse.daemon.server.status import StatusServer
from mouse.daemon.shutdown import ShutdownNotes
from mouse.engine.executor.cluster import ClusterExecutor
from mouse.engine.session import Session
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.project.threads import in_thread
from mouse.project.tree import EVERYTHING
from mouse.runners.databases import drop_databases
from mouse.runners.process.stopping import stopping

log = structlog.get_logger()

_OBJECTS_BETWEEN_COLLECTIONS = 2000  # few, unlike in a command, so that each pause is short


@dataclass(frozen=True, kw_only=True)
class Options:
    bus_only: bool
    detached: bool
    leaves_when_idle: bool
    flags: Mapping[str, object]
    matrix: MatrixFolder | None = None
    arguments: list[str]  # of `mouse watch`, to start the same again


def work(
    root: Path,
    instance: InstanceLock,
    notifier: Notifier,
    installed: Installed,
    options: Options,
    handover: Handover,
) -> MouseError | None:
    """Returns the fatal error that ended it, if one did."""
    use_one_heap()
    with (
        closing(Workspace(root, os.environ, options.flags, [installed.check])) as workspace,
        Blackboard.of(root) as board,
    ):
        lock = workspace.state / instance_lock.LOCK_NAME
        for path in (lock, instance.address, board.folder / "events.db"):
            workspace.health.rely_on(path)

        async def serve() -> MouseError | None:
            fatal_errors = FatalErrorHandler(workspace, installed)
            return await App(
                workspace, board, instance, notifier, fatal_errors, options, handover
            ).run()

        return asyncio.run(serve())


class App:
    def __init__(
        self,
        workspace: Workspace,
        board: Blackboard,
        instance: InstanceLock,
        notifier: Notifier,
        fatal_errors: FatalErrorHandler,
        options: Options,
        handover: Handover,
    ) -> None:
        self._workspace = workspace
        self._board = board
        self._instance = instance
        self._notifier = notifier
        self._fatal_errors = fatal_errors
        self._options = options
        self._handover = handover
        self._must_stop = stopping.on_signals()
        self._matrix = options.matrix and Matrix(options.matrix, board)
        self._bridges = Bridges(workspace, board)
        self._shutdown = ShutdownNotes(workspace.state, notifier)
        self._publisher = publisher = Publisher(board, notifier.verdict)
        self._relay = relay = Relay(publisher)
        self._watch = watch = FileWatch(workspace.files)
        self._session = session = Session(
            workspace, ClusterExecutor(workspace), relay, watch.recent_paths
        )
        self._status = DaemonStatus(session, watch.notes, handover.notices)
        self._scheduler = scheduler = Scheduler(
            session,
            self._status,
            publisher,
            relay,
            is_fatal=fatal_errors.is_fatal,
            after_step=[watch.check_the_tree, self._bridges.follow_the_settings],
            leaves_when_idle=handover.leaves_when_idle,
        )
        self._intake = intake = Intake(board, session, scheduler, publisher, watch)
        self._control = Control(
            session,
            scheduler,
            intake,
            watch,
            relay,
            fatal_errors,
            stop=self._must_stop.set,
            bus_only=options.bus_only,
        )
        self._tasks: list[asyncio.Task[object]] = []
        self._pinging: asyncio.Task[None] | None = None

    async def run(self) -> MouseError | None:
        handover, is_ready = self._handover, self._control.is_ready
        try:
            if handover.is_paused:
                await self._scheduler.pause()
            await asyncio.start_unix_server(self._control.serve, sock=self._instance.listener)
            await self._until_one_ends(self._start())
            if is_ready.is_set():
                await self._until_one_ends(*self._parts())
            elif self._fatal_errors.problem:
                raise self._fatal_errors.problem
        except Exception as error:
            if not (is_ready.is_set() and self._fatal_errors.is_fatal(error)):
                raise
        finally:
            await self._stop()
        handover.leaves_when_idle = self._scheduler.leaves_when_idle
        handover.is_paused, handover.notices = self._session.is_paused, self._status.notices
        if self._control.has_given_a_verdict:
            handover.errors_in_a_row = 0
        return None if self._must_stop.is_set() else self._fatal_errors.problem

    async def _start(self) -> None:
        session, board = self._session, self._board
        # Watch first: a file saved during the scan would otherwise go unseen.
        if not self._options.bus_only:
            await self._watch.start()
        await session.open(catch_up=partial(self._intake.catch_up, EVERYTHING))
        self._watch.check_the_tree()
        status_server = StatusServer(session, self._scheduler, self._intake, self._relay)
        await asyncio.start_unix_server(status_server.serve, sock=bound(board.status_socket))
        self._bridges.follow_the_settings()
        self._publisher.agent_status("started")
        log.info("watching", root=str(self._workspace.root), pid=os.getpid())
        for notice in self._handover.notices:
            log.warning(notice)
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        self._tasks.append(asyncio.create_task(self._index()))
        self._pinging = asyncio.create_task(self._notifier.run())
        self._control.is_ready.set()

    def _parts(self) -> list[Coroutine[None, None, object]]:
        session, scheduler = self._session, self._scheduler
        return [
            scheduler.run(),
            self._intake.read_the_board(),
            self._intake.read_the_watcher(),
            self._watch.follow_the_tree(),
            check_regularly(session, scheduler),
            hold_for_manual_runs(session, scheduler, self._status, self._relay),
            prune_regularly(session, scheduler, self._status, owns_its_log=self._options.detached),
            *([self._matrix.run()] if self._matrix else []),
        ]

    async def _until_one_ends(self, *parts: Coroutine[None, None, object]) -> None:
        """Or until a signal or a fatal error."""
        waits = self._must_stop.wait(), self._fatal_errors.run()
        tasks: list[asyncio.Task[object]] = [asyncio.create_task(each) for each in (*parts, *waits)]
        self._tasks += tasks
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in ended:
            task.result()

    async def _index(self) -> None:
        workspace = self._workspace
        try:
            await workspace.update_graph()
        except Exception as error:
            if not self._fatal_errors.is_fatal(error):
                logs.reported(error, "indexing")
            return
        took_ms = round((time.monotonic() - workspace.opened_at) * 1000)
        log.info("indexed", files=len(workspace.files.digests), took_ms=took_ms)

    async def _stop(self) -> None:
        has_started, fatal_errors = self._control.is_ready.is_set(), self._fatal_errors
        self._control.is_closing = True
        if has_started and not fatal_errors.problem:
            self._notifier.stopping()
        for task in self._tasks:
            task.cancel()
        # Pings and `mouse status` are still answered while a test finishes.
        ending = asyncio.gather(*self._tasks, return_exceptions=True)
        await stopping.report_until(ending, self._shutdown.say)
        self._intake.close()
        await self._watch.stop()
        if self._instance.is_its_own:
            for problem in await in_thread(drop_databases, self._workspace.state):
                log.warning("databases_left", problem=problem)
        if fatal_errors.problem and not self._must_stop.is_set():
            self._shutdown.clear()  # this process goes on
        if self._pinging:
            self._pinging.cancel()
        await self._instance.stop_accepting()
        if self._instance.is_its_own:
            with suppress(OSError):
                self._board.status_socket.unlink()
        if has_started:
            with suppress(BlackboardError):
                self._publisher.agent_status("stopped")
            if not fatal_errors.problem:
                log.info("stopped")
        await self._bridges.close()
