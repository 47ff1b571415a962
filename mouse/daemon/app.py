"""Starts the daemon's parts, and ends them leaving nothing behind."""

import asyncio
import gc
import os
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import structlog

from blackboard import Blackboard, BlackboardError
from mouse.daemon import instance_lock, logs
from mouse.daemon.events.intake import EVERYTHING, Intake
from mouse.daemon.events.publisher import Publisher
from mouse.daemon.integrations.bridges import Bridges
from mouse.daemon.integrations.orchestrator import Matrix
from mouse.daemon.integrations.orchestrator_folder import MatrixFolder
from mouse.daemon.integrations.systemd import Notifier
from mouse.daemon.recovery.fatal_errors import FatalErrorHandler
from mouse.daemon.recovery.reexec import Handover
from mouse.daemon.recovery.upgrade import Installed
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.daemon.server.control import Control
from mouse.daemon.server.live import Relay
from mouse.daemon.server.socket import InstanceLock, bound
from mouse.daemon.server.status import StatusServer
from mouse.daemon.shutdown import ShutdownNotes
from mouse.engine.planning.policy import LONELY_S
from mouse.engine.session import Session
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.runners.process.stopping import stopping

log = structlog.get_logger()

_ROUNDS_INTERVAL_S = 2.0
_TIDY_INTERVAL_S = 600.0
_TIDY_OVERDUE_S = 900.0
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
    """Returns the fault of the machine that ended it, if one did."""
    with (
        closing(Workspace(root, os.environ, options.flags)) as workspace,
        Blackboard.of(root) as board,
    ):
        lock = workspace.state / instance_lock.LOCK_NAME
        for path in (lock, instance.address, board.folder / "events.db"):
            workspace.health.rely_on(path)
        workspace.health.other_checks.append(installed.check)
        return asyncio.run(
            _serve(workspace, board, instance, notifier, installed, options, handover)
        )


async def _serve(
    workspace: Workspace,
    board: Blackboard,
    instance: InstanceLock,
    notifier: Notifier,
    installed: Installed,
    options: Options,
    handover: Handover,
) -> MouseError | None:
    must_stop, fatal_errors = stopping.on_signals(), FatalErrorHandler(workspace, installed)
    matrix = options.matrix and Matrix(options.matrix, board)
    publisher = Publisher(board)
    publisher.on_result = notifier.verdict
    relay = Relay(publisher)
    session = Session(workspace, relay)
    scheduler = Scheduler(session, publisher)
    intake = Intake(board, session, scheduler, publisher)
    bridges = Bridges(workspace, board)
    control = Control(
        session, scheduler, intake, relay, fatal_errors, must_stop, bus_only=options.bus_only
    )
    session.notices = handover.notices
    scheduler.leaves_when_idle, scheduler.is_paused = handover.leaves_when_idle, handover.is_paused
    scheduler.is_fatal = fatal_errors.is_fatal
    scheduler.notes = lambda: [*intake.notes, *stopping.notes]
    scheduler.after_step = [relay.stepped, intake.follow_the_tree, bridges.follow_the_settings]
    scheduler.after_step.append(lambda: _note_kills(session))
    scheduler.on_change = relay.changed
    shutdown = ShutdownNotes(workspace.state, notifier)
    tasks: list[asyncio.Task[object]] = []
    pinging = None
    try:
        # Watch first: a file saved during the scan would otherwise go unseen.
        if not options.bus_only:
            intake.watch()
        session.open(catch_up=lambda: intake.announce(EVERYTHING))
        await asyncio.start_unix_server(control.serve, sock=instance.listener)
        status_server = StatusServer(session, scheduler, intake, relay)
        await asyncio.start_unix_server(status_server.serve, sock=bound(board.status_socket))
        bridges.follow_the_settings()
        publisher.agent_status("started")
        log.info("watching", root=str(workspace.root), pid=os.getpid())
        for notice in handover.notices:
            log.warning(notice)
        gc.freeze()  # so that no save waits for a collection of all that was imported
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        indexing = asyncio.create_task(_index(session, fatal_errors))
        pinging = asyncio.create_task(notifier.run())
        parts = [
            must_stop.wait(),
            fatal_errors.run(),
            scheduler.run(),
            intake.run(),
            _rounds(session, scheduler, options),
        ]
        tasks += map(asyncio.create_task, [*parts, matrix.run()] if matrix else parts)
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        tasks.append(indexing)
        for task in ended:
            task.result()
    except Exception as error:
        if not (tasks and fatal_errors.is_fatal(error)):
            raise
    finally:
        control.is_closing = True
        if tasks and not fatal_errors.problem:
            notifier.stopping()
        intake.stop_watching()
        for task in tasks:
            task.cancel()
        # Pings and `mouse status` are still answered while a test finishes.
        await stopping.report_until(asyncio.gather(*tasks, return_exceptions=True), shutdown.say)
        if fatal_errors.problem and not must_stop.is_set():
            shutdown.clear()  # this process goes on
        if pinging:
            pinging.cancel()
        await instance.stop_accepting()
        if instance.is_its_own:
            with suppress(OSError):
                board.status_socket.unlink()
        if tasks:
            with suppress(BlackboardError):
                publisher.agent_status("stopped")
            if not fatal_errors.problem:
                log.info("stopped")
        await bridges.close()
    handover.leaves_when_idle, handover.is_paused = scheduler.leaves_when_idle, scheduler.is_paused
    handover.notices = session.notices
    if control.has_given_a_verdict:
        handover.errors_in_a_row = 0
    return None if must_stop.is_set() else fatal_errors.problem


def _note_kills(session: Session) -> None:
    for warning in stopping.take_warnings():
        log.warning(warning)
        session.notices.append(warning)


async def _index(session: Session, fatal_errors: FatalErrorHandler) -> None:
    try:
        await session.idle.index()
    except Exception as error:
        fatal_errors.is_fatal(error)
        raise
    took_ms = round((time.monotonic() - session.workspace.opened_at) * 1000)
    log.info("indexed", files=len(session.workspace.files.digests), took_ms=took_ms)


async def _rounds(session: Session, scheduler: Scheduler, options: Options) -> None:
    """Looks after what raises no event. Returns when the daemon has no more reason to run."""
    workspace = session.workspace
    tidied_at = time.monotonic()

    def tidy(after_s: float) -> None:
        nonlocal tidied_at
        if time.monotonic() > tidied_at + after_s:
            tidied_at = time.monotonic()
            session.tidy()
            if options.detached:
                logs.keep_small()

    # Under steady saves it is never idle.
    scheduler.after_step.append(lambda: tidy(_TIDY_OVERDUE_S))
    while True:
        await asyncio.sleep(_ROUNDS_INTERVAL_S)
        workspace.health.check()
        if session.environment_moved():
            scheduler.stir(interrupt=True)
        elif scheduler.is_wanted:
            continue
        elif session.verified == "none":  # `mouse run` left something owed
            scheduler.stir()
        elif scheduler.leaves_when_idle and time.monotonic() > scheduler.last_busy_at + LONELY_S:
            return
        else:
            tidy(_TIDY_INTERVAL_S)
