"""Work on a runner's own files, away from the event loop."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from mouse.project.threads import Arguments, Result, in_thread


async def finish_in_thread(
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Cancelling this waits for the work, which could otherwise overwrite the next run's files."""
    task = asyncio.ensure_future(in_thread(work, *args, **kwargs))
    try:
        await asyncio.wait([task])
    except asyncio.CancelledError:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])
        task.exception()  # or asyncio would log it
        raise
    return task.result()


@asynccontextmanager
async def temporary_folder(parent: Path) -> AsyncIterator[Path]:
    folder = Path(tempfile.mkdtemp(dir=parent))
    try:
        yield folder
    finally:
        await finish_in_thread(shutil.rmtree, folder, ignore_errors=True)
