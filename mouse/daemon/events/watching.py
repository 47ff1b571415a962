"""The daemon's own watcher, kept in step with the tracked files and off the event loop."""

import asyncio
from collections.abc import Collection

from mouse.engine.workspace.files import Files
from mouse.project.threads import in_thread
from mouse.project.tree import EVERYTHING, Tree
from mouse.watch.watcher import Watcher


class FileWatch:
    """Until it is started, and with `--bus-only`, it sees nothing."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._watcher: Watcher | None = None
        self._watched: tuple[Tree, int] | None = None  # and the revision of its inclusions
        self._may_lag = asyncio.Event()
        self.batches: asyncio.Queue[Collection[str]] = asyncio.Queue()

    @property
    def sees_every_save(self) -> bool:
        is_current = self._watched == self._wanted()
        return bool(self._watcher and is_current and self._watcher.fallback is None)

    def notes(self) -> list[str]:
        fallback = self._watcher and self._watcher.fallback
        return [f"polling for changes, because {fallback}"] if fallback else []

    async def start(self) -> None:
        loop = asyncio.get_running_loop()

        def on_batch(paths: set[str]) -> None:
            loop.call_soon_threadsafe(self.batches.put_nowait, paths)

        await self.stop()
        wanted = self._wanted()
        self._watcher = watcher = Watcher(wanted[0], on_batch)
        await in_thread(watcher.start)
        self._watched = wanted

    async def stop(self) -> None:
        watcher, self._watcher = self._watcher, None
        if watcher:
            await in_thread(watcher.stop)

    async def recent_paths(self) -> Collection[str]:
        if self._watcher and self.sees_every_save:
            return await in_thread(self._watcher.take_recent)
        return EVERYTHING

    def check_the_tree(self) -> None:
        """Settings and runs both change which files are tracked."""
        self._may_lag.set()

    async def follow_the_tree(self) -> None:
        while await self._may_lag.wait():
            self._may_lag.clear()
            if not (self._watcher and self._watched) or self._watched == (wanted := self._wanted()):
                continue
            if self._watched[0] is wanted[0]:
                await in_thread(self._watcher.refresh)
                self._watched = wanted
            else:
                await self.start()
                self.batches.put_nowait(EVERYTHING)

    def _wanted(self) -> tuple[Tree, int]:
        return self._files.tree, self._files.tree.included.revision
