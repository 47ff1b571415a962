import asyncio
import subprocess
import sys
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from blackboard import Event
from blackboard.location import state_dir
from blackboard.subscription import Subscription

T = TypeVar("T")


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    return asyncio.run(asyncio.wait_for(coroutine, 60))


def take(subscription: Subscription, count: int) -> list[Event]:
    async def collect() -> list[Event]:
        return [await anext(subscription) for _ in range(count)]

    return finish(collect())


def seqs(events: list[Event]) -> list[int]:
    return [event.seq for event in events]


def board_folder(project: Path) -> Path:
    return state_dir(project) / "board"


@contextmanager
def python(code: str, *arguments: object) -> Iterator[subprocess.Popen[bytes]]:
    """A real process, which does not outlive the block."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            yield process
        finally:
            process.kill()
