"""Looks after what raises no event."""

import asyncio
import time

from mouse.daemon import logs
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.daemon.scheduling.status import DaemonStatus
from mouse.engine.session import Session
from mouse.engine.workspace.pruning import prune_caches, prune_history

UNUSED_LIMIT_S = 2 * 3600  # after which a daemon that nobody asked to stay leaves

_CHECK_INTERVAL_S = 2.0
_PRUNE_INTERVAL_S = 600.0
_PRUNE_OVERDUE_S = 300.0  # after that; under steady saves the daemon is never idle


async def check_regularly(session: Session, scheduler: Scheduler) -> None:
    """Returns when the daemon has no more reason to run."""
    while True:
        await asyncio.sleep(_CHECK_INTERVAL_S)
        session.workspace.health.check()
        scheduler.check_environments()
        if not (state := session.state()).is_idle:
            continue
        if state.verified == "none":  # `mouse run` has left work pending
            scheduler.wake()
        elif (
            scheduler.leaves_when_idle
            and time.monotonic() > scheduler.last_used_at + UNUSED_LIMIT_S
        ):
            return


async def prune_regularly(
    session: Session, scheduler: Scheduler, status: DaemonStatus, *, owns_its_log: bool
) -> None:
    while True:
        await asyncio.sleep(_PRUNE_INTERVAL_S)
        overdue_at = time.monotonic() + _PRUNE_OVERDUE_S
        while not session.state().is_idle and time.monotonic() < overdue_at:
            await asyncio.sleep(_CHECK_INTERVAL_S)
        async with scheduler.between_steps:
            status.notices = []
            await prune_history(session.workspace)
            await prune_caches(session.workspace)
        if owns_its_log:
            logs.keep_small()
