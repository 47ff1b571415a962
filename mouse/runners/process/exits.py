"""Notices the end of a process that is not Mouse's own child."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from blackboard import platforms

_POLL_S = 0.1


@contextmanager
def call_on_exit(pid: int, callback: Callable[[], None]) -> Iterator[None]:
    """Once, on the event loop, if it ends before the block does."""
    loop, timer = asyncio.get_running_loop(), None

    def poll() -> None:
        nonlocal timer
        try:
            os.kill(pid, 0)
        except OSError:
            callback()
        else:
            timer = loop.call_later(_POLL_S, poll)

    def on_readable(descriptor: int) -> None:
        loop.remove_reader(descriptor)
        callback()

    if (descriptor := platforms.exit_descriptor(pid)) is None:
        poll()
    else:
        loop.add_reader(descriptor, on_readable, descriptor)
    try:
        yield
    finally:
        if timer:
            timer.cancel()
        if descriptor is not None:
            loop.remove_reader(descriptor)
            os.close(descriptor)
