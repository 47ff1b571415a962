"""The daemon's process: takes the instance lock, runs, and restarts after a machine error."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

import structlog

from blackboard import Blackboard, BlackboardError
from blackboard.location import state_dir, state_path
from mouse.daemon import instance_lock, logs
from mouse.daemon.app import Options, work
from mouse.daemon.client import Client
from mouse.daemon.integrations.orchestrator import Matrix
from mouse.daemon.integrations.orchestrator_folder import MatrixFolder
from mouse.daemon.integrations.systemd import Notifier
from mouse.daemon.recovery.degraded import DegradedMode
from mouse.daemon.recovery.reexec import Handover, ReExec
from mouse.daemon.recovery.upgrade import Installed
from mouse.daemon.server.socket import InstanceLock
from mouse.model.errors import DamageError, MouseError
from mouse.runners.process.stopping import stopping
from mouse.store.repair import repair, state_error

log = structlog.get_logger()

_BESIDE_POLL_S = 0.1
_STEADY_S = 60.0


def run(root: Path, options: Options) -> None:
    reexec, installed = ReExec(root, options.arguments), Installed()
    notifier = Notifier(is_supervised=not options.detached)
    handover = reexec.received or Handover(leaves_when_idle=options.leaves_when_idle)
    logs.configure(options.matrix.log if options.matrix else None)
    began_at, instance = time.monotonic(), None
    try:
        try:
            instance = _lock_instance(root, options, handover)
            problem = instance and work(root, instance, notifier, installed, options, handover)
        except Exception as error:
            problem = _cause_of(error, root, is_renewed=bool(instance and reexec.received))
            # Whoever starts a daemon by hand is there to read why it cannot.
            is_tended = not (reexec.received or notifier.has_manager)
            if problem is None:
                raise
            if is_tended and not isinstance(problem, DamageError):
                raise problem from None
        if problem:
            if time.monotonic() > began_at + _STEADY_S:
                handover.errors_in_a_row = 0
            _repair(problem, root, handover)
            if asyncio.run(
                _wait_degraded(DegradedMode(root, problem, handover, installed), instance, notifier)
            ):
                log.warning("starting afresh", after=problem.message)
                handover.lock = instance.lock if instance else None
                handover.errors_in_a_row += 1
                reexec.at_exit(handover)
                return
            log.error("stopped", why=problem.message)
            notifier.stopping()
    finally:
        if instance:
            instance.leave()


def _lock_instance(root: Path, options: Options, handover: Handover) -> InstanceLock | None:
    """None if another daemon had it, and has been stood beside to the end."""
    state = state_dir(root)
    if options.detached:
        logs.reopen(state / instance_lock.LOG_NAME)
    inherited, handover.lock = handover.lock, None
    while (lock := instance_lock.claim(state, inherited)) is None:
        inherited = None
        if not (options.matrix and options.matrix.exists) or options.detached:
            raise MouseError(
                f"Mouse is already watching {root}",
                hint="follow it with `mouse watch --plain`, or `mouse stop` it",
            )
        if asyncio.run(_stand_beside(root, options.matrix)):
            return None
    return InstanceLock(state, lock)


def _cause_of(error: Exception, root: Path, *, is_renewed: bool) -> MouseError | None:
    if is_renewed and isinstance(error, MouseError):
        return error  # invalid settings would not have ended the daemon before it
    return state_error(error, state_path(root))


def _repair(problem: MouseError, root: Path, handover: Handover) -> None:
    with suppress(BlackboardError):  # the next daemon gets the same error
        handover.notices += repair(problem, state_path(root))


async def _wait_degraded(
    degraded: DegradedMode, instance: InstanceLock | None, notifier: Notifier
) -> bool:
    must_stop = asyncio.create_task(stopping.on_signals().wait())
    waiting = asyncio.create_task(degraded.wait(instance, notifier))
    await asyncio.wait([must_stop, waiting], return_when=asyncio.FIRST_COMPLETED)
    return not must_stop.done() and waiting.result()


async def _stand_beside(root: Path, folder: MatrixFolder) -> bool:
    """Serves an orchestrator from another process's daemon. False if that daemon left first."""
    must_stop, client = stopping.on_signals(), Client(root)
    log.info("using the daemon that is running, with its own flags", pid=client.pid)
    with Blackboard.of(root) as board:
        serving = asyncio.create_task(Matrix(folder, board, is_late=True).run())
        serving.add_done_callback(lambda _: must_stop.set())
        while not must_stop.is_set() and (client.pid is not None or client.is_restarting):
            await asyncio.sleep(_BESIDE_POLL_S)
        is_over = must_stop.is_set()
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await serving
    return is_over
