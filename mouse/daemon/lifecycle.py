"""Starts the daemon's parts, and ends them leaving nothing behind."""

import asyncio
import gc
import os
import signal
import socket
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import structlog

from blackboard import Blackboard
from blackboard.location import socket_address, state_dir
from mouse.daemon import instance, logs
from mouse.daemon.beacon import Beacon
from mouse.daemon.bridges import Bridges
from mouse.daemon.client import Client
from mouse.daemon.control import Control
from mouse.daemon.feed import Relay
from mouse.daemon.intake import EVERYTHING, Intake
from mouse.daemon.matrix import Matrix
from mouse.daemon.matrix_folder import MatrixFolder
from mouse.daemon.notify import Notifier
from mouse.daemon.publisher import Publisher
from mouse.daemon.scheduler import Scheduler
from mouse.engine.session import Session
from mouse.engine.workspace import Workspace
from mouse.model.errors import MouseError

log = structlog.get_logger()

_ROUNDS_INTERVAL_S = 2.0
_BESIDE_POLL_S = 0.1
_TIDY_INTERVAL_S = 600.0
_LONELY_S = 2 * 3600
_OBJECTS_BETWEEN_COLLECTIONS = 2000  # few, unlike in a command, so that each pause is short


@dataclass(frozen=True, kw_only=True)
class Options:
    bus_only: bool
    detached: bool
    leaves_when_idle: bool
    flags: Mapping[str, object]
    matrix: MatrixFolder | None = None


def run(root: Path, options: Options) -> None:
    notifier = Notifier(is_supervised=not options.detached)
    state = state_dir(root)
    logs.configure(options.matrix.log if options.matrix else None)
    while not instance.claim(state):
        if not (options.matrix and options.matrix.exists) or options.detached:
            raise MouseError(
                f"Mouse is already watching {root}",
                hint="follow it with `mouse watch --plain`, or `mouse stop` it",
            )
        if asyncio.run(_stand_beside(root, options.matrix)):
            return
    with (
        closing(Workspace(root, os.environ, options.flags)) as workspace,
        Blackboard.of(root) as board,
    ):
        asyncio.run(_serve(workspace, board, notifier, options))


async def _serve(
    workspace: Workspace, board: Blackboard, notifier: Notifier, options: Options
) -> None:
    stopping = _set_by_signals()
    matrix = options.matrix and Matrix(options.matrix, board)
    publisher = Publisher(board)
    publisher.on_result = notifier.verdict
    relay = Relay(publisher)
    session = Session(workspace, relay)
    scheduler = Scheduler(session, publisher)
    intake = Intake(board, session, scheduler, publisher)
    bridges = Bridges(workspace, board)
    scheduler.leaves_when_idle = options.leaves_when_idle
    scheduler.notes = lambda: intake.notes
    scheduler.after_step = [relay.stepped, intake.follow_the_tree, bridges.follow_the_settings]
    scheduler.on_change = relay.changed
    address = workspace.state / instance.SOCKET_NAME
    tasks: list[asyncio.Task[object]] = []
    try:
        # Watch first: a file saved during the scan would otherwise go unseen.
        if not options.bus_only:
            intake.watch()
        session.open(catch_up=lambda: intake.announce(EVERYTHING))
        control = Control(session, scheduler, intake, relay, bus_only=options.bus_only)
        await asyncio.start_unix_server(control.serve, sock=_listening(address))
        beacon = Beacon(session, scheduler, intake, relay)
        await asyncio.start_unix_server(beacon.serve, sock=_listening(board.status_socket))
        bridges.follow_the_settings()
        publisher.agent_status("started")
        log.info("watching", root=str(workspace.root), pid=os.getpid())
        gc.freeze()  # so that no save waits for a collection of all that was imported
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        indexing = asyncio.create_task(_index(session))
        work = [
            stopping.wait(),
            scheduler.run(),
            intake.run(),
            notifier.run(),
            _rounds(session, scheduler, options),
        ]
        tasks += map(asyncio.create_task, [*work, matrix.run()] if matrix else work)
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        tasks.append(indexing)
        for task in ended:
            task.result()
    finally:
        notifier.stopping()
        intake.stop_watching()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        address.unlink(missing_ok=True)
        board.status_socket.unlink(missing_ok=True)
        if tasks and workspace.state.is_dir():
            publisher.agent_status("stopped")
            log.info("stopped")
        await bridges.close()


async def _stand_beside(root: Path, folder: MatrixFolder) -> bool:
    """Serves an orchestrator from another process's daemon. False if that daemon left first."""
    stopping, client = _set_by_signals(), Client(root)
    log.info("using the daemon that is running, with its own flags", pid=client.pid)
    with Blackboard.of(root) as board:
        serving = asyncio.create_task(Matrix(folder, board, is_late=True).run())
        serving.add_done_callback(lambda _: stopping.set())
        while not stopping.is_set() and (client.pid is not None or client.is_restarting):
            await asyncio.sleep(_BESIDE_POLL_S)
        is_over = stopping.is_set()
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await serving
    return is_over


def _set_by_signals() -> asyncio.Event:
    """By SIGINT even where a shell's `&` had it ignored, but not by SIGHUP under `nohup`."""
    stopping = asyncio.Event()
    hangs_up = signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN
    for number in (signal.SIGTERM, signal.SIGINT, *[signal.SIGHUP] * hangs_up):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    return stopping


async def _index(session: Session) -> None:
    await session.index()
    took_ms = round((time.monotonic() - session.workspace.opened_at) * 1000)
    log.info("indexed", files=len(session.workspace.files.digests), took_ms=took_ms)


def _listening(path: Path) -> socket.socket:
    path.unlink(missing_ok=True)  # a killed daemon leaves it behind
    listener = socket.socket(socket.AF_UNIX)
    with socket_address(path) as address:
        listener.bind(address)
    return listener


async def _rounds(session: Session, scheduler: Scheduler, options: Options) -> None:
    """Looks after what raises no event. Returns when the daemon has no more reason to run."""
    workspace = session.workspace
    tidied_at = time.monotonic()
    while True:
        await asyncio.sleep(_ROUNDS_INTERVAL_S)
        if not (workspace.root.is_dir() and (workspace.state / instance.SOCKET_NAME).exists()):
            log.error("the project or its state folder is gone")
            return
        if session.environment_moved():
            scheduler.stir(interrupt=True)
        elif scheduler.is_wanted:
            continue
        elif session.verified == "none":  # `mouse run` left something owed
            scheduler.stir()
        elif scheduler.leaves_when_idle and time.monotonic() > scheduler.last_busy_at + _LONELY_S:
            return
        elif time.monotonic() > tidied_at + _TIDY_INTERVAL_S:
            tidied_at = time.monotonic()
            session.tidy()
            if options.detached:
                logs.keep_small()
