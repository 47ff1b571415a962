"""Tells the scheduler of test runs that were started by hand, so that it stays out of their way."""

import asyncio
import time
from contextlib import suppress

from mouse.daemon.events.relay import Relay
from mouse.daemon.scheduling.manual_runs import ManualRuns, Sought
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.daemon.scheduling.status import DaemonStatus
from mouse.engine.session import Session
from mouse.engine.workspace.workspace import Workspace
from mouse.project.threads import in_thread
from mouse.runners.registry import COMMAND

_INTERVAL_S = 0.25
_IDLE_INTERVAL_S = 0.75  # more, while nothing runs


async def hold_for_manual_runs(
    session: Session, scheduler: Scheduler, status: DaemonStatus, relay: Relay
) -> None:
    workspace, overlap = session.workspace, session.workspace.overlap
    manual_runs = ManualRuns(workspace.root, workspace.state)
    news = asyncio.Event()
    relay.listeners.add(news)
    while True:
        runs = await in_thread(manual_runs.scan, _sought(workspace))
        if runs or overlap.is_on:
            scheduler.manual_runs_seen(runs)
        if runs != status.manual_runs:
            overlap.is_on, overlap.ended_at, status.manual_runs = bool(runs), time.time(), runs
            scheduler.wake()
        if overlap.has_failures and not runs:
            overlap.has_failures = False
            scheduler.retry_failures()
        if not (runs or scheduler.step):
            with suppress(TimeoutError):
                async with asyncio.timeout(_IDLE_INTERVAL_S):
                    await news.wait()
        news.clear()
        await asyncio.sleep(_INTERVAL_S)  # also after news, so that a save's first run goes first


def _sought(workspace: Workspace) -> Sought:
    runtimes = workspace.runtimes
    return Sought(
        {each for runtime in runtimes for each in (runtime.kind.language, runtime.suite.language)},
        [(runtime.suite.command or "").split() for runtime in runtimes if runtime.kind is COMMAND],
    )
