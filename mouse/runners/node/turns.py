"""Keeps two suites from running one package's steps at the same time."""

import asyncio
import fcntl
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mouse.runners.protocol import RunnerContext

_POLL_S = 0.02


@asynccontextmanager
async def turn_at_steps(context: RunnerContext) -> AsyncIterator[None]:
    """A file's lock, since `mouse run` and the daemon may each have one of the suites."""
    name = hashlib.sha256(context.suite.directory.encode(errors="replace")).hexdigest()[:12]
    with (context.state / f"steps-{name}.lock").open("w") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                await asyncio.sleep(_POLL_S)
        yield
