"""The daemon's process: takes its seat, works, and begins again after a fault of the machine."""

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
from mouse.daemon.recovery.degraded import Halt
from mouse.daemon.recovery.reexec import Handover, Renewal
from mouse.daemon.recovery.upgrade import Installed
from mouse.daemon.server.socket import Seat
from mouse.model.errors import DamageError, MouseError
from mouse.runners.process.stopping import stopping
from mouse.store.repair import mend, state_fault

log = structlog.get_logger()

_BESIDE_POLL_S = 0.1
_STEADY_S = 60.0


def run(root: Path, options: Options) -> None:
    renewal, installed = Renewal(root, options.arguments), Installed()
    notifier = Notifier(is_supervised=not options.detached)
    handover = renewal.received or Handover(leaves_when_idle=options.leaves_when_idle)
    logs.configure(options.matrix.log if options.matrix else None)
    began_at, seat = time.monotonic(), None
    try:
        try:
            seat = _take_seat(root, options, handover)
            fault = seat and work(root, seat, notifier, installed, options, handover)
        except Exception as error:
            fault = _cause_of(error, root, is_renewed=bool(seat and renewal.received))
            # Whoever starts a daemon by hand is there to read why it cannot.
            is_tended = not (renewal.received or notifier.has_manager)
            if fault is None:
                raise
            if is_tended and not isinstance(fault, DamageError):
                raise fault from None
        if fault:
            if time.monotonic() > began_at + _STEADY_S:
                handover.faults_in_a_row = 0
            _mend(fault, root, handover)
            if asyncio.run(_sit_out(Halt(root, fault, handover, installed), seat, notifier)):
                log.warning("starting afresh", after=fault.message)
                handover.lock = seat.lock if seat else None
                handover.faults_in_a_row += 1
                renewal.at_exit(handover)
                return
            log.error("stopped", why=fault.message)
            notifier.stopping()
    finally:
        if seat:
            seat.leave()


def _take_seat(root: Path, options: Options, handover: Handover) -> Seat | None:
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
    return Seat(state, lock)


def _cause_of(error: Exception, root: Path, *, is_renewed: bool) -> MouseError | None:
    if is_renewed and isinstance(error, MouseError):
        return error  # settings that are at fault would not have ended the daemon before it
    return state_fault(error, state_path(root))


def _mend(fault: MouseError, root: Path, handover: Handover) -> None:
    with suppress(BlackboardError):  # the next daemon meets the same fault
        handover.notices += mend(fault, state_path(root))


async def _sit_out(halt: Halt, seat: Seat | None, notifier: Notifier) -> bool:
    must_stop = asyncio.create_task(stopping.on_signals().wait())
    halted = asyncio.create_task(halt.sit_out(seat, notifier))
    await asyncio.wait([must_stop, halted], return_when=asyncio.FIRST_COMPLETED)
    return not must_stop.done() and halted.result()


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
