"""The daemon's way in: it posts what its watcher sees, and reads every FILE_CHANGED event."""

import asyncio
import time
from collections.abc import Collection, Coroutine, Iterator

import structlog

from blackboard import Blackboard, Event
from blackboard.events import is_gap_notice
from mouse.daemon.events.named_paths import NamedPaths
from mouse.daemon.events.publisher import Publisher
from mouse.daemon.events.watching import FileWatch
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.engine.session import Session
from mouse.model.errors import MouseError
from mouse.model.events import FILE_CHANGED
from mouse.project.tree import EVERYTHING

log = structlog.get_logger()

_REST_FACTOR = 9
_LONGEST_REST_S = 2.0


class Intake:
    def __init__(
        self,
        board: Blackboard,
        session: Session,
        scheduler: Scheduler,
        publisher: Publisher,
        watch: FileWatch,
    ) -> None:
        self._board = board
        self._session = session
        self._scheduler = scheduler
        self._publisher = publisher
        self._watch = watch
        answered = session.workspace.revisions.answered_seq
        after = answered if answered <= board.last_seq() else 0  # a new board begins again
        self._events = board.subscribe(FILE_CHANGED, after=after)
        self._received: Event | None = None  # from `_events`, and not yet taken
        self._taking = asyncio.Lock()  # events are taken in their order
        self._tasks: set[asyncio.Task[None]] = set()
        self._unread: set[asyncio.Task[None]] = set()  # those of them that may bring saves in
        self._backlog: set[str] = set()  # of the watcher's paths that need a scan
        self._is_scanning = False
        self.latest_take_s = 0.0  # naming a folder costs a look at every file in it

    async def catch_up(self, paths: Collection[str] = ()) -> None:
        """Posts the saves among these paths, and takes every event in. It outlasts a cancellation."""
        await asyncio.shield(self._start(self._announce(paths)))

    async def has_caught_up(self, paths: Collection[str], patience_s: float) -> bool:
        """Like `catch_up`, and for the watcher's batches too. False if that takes longer."""
        while not self._watch.batches.empty():
            self._take_batch(self._watch.batches.get_nowait())
        self._start(self._announce(paths), brings_saves=True)
        done, waiting = await asyncio.wait(self._unread, timeout=patience_s)
        return not (waiting or any(task.cancelled() or task.exception() for task in done))

    async def read_the_watcher(self) -> None:
        while True:
            self._take_batch(await self._watch.batches.get())

    async def read_the_board(self) -> None:
        """A flood of posts that change nothing gets a small share of the daemon's time."""
        rested_at, files = 0.0, self._session.workspace.files
        async for event in self._events:
            self._received = event
            is_flood, generation = time.monotonic() < rested_at, files.generation
            await self._take_events()
            if generation == files.generation:
                rest_s = min(self.latest_take_s * _REST_FACTOR, _LONGEST_REST_S)
                if is_flood:
                    await asyncio.sleep(rest_s)
                rested_at = time.monotonic() + rest_s

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _take_batch(self, paths: Collection[str]) -> None:
        """A save never waits for the scan that an earlier batch needs."""
        if self._session.workspace.files.is_quick(paths):
            self._start(self._announce(paths), brings_saves=True)
            return
        self._backlog.update(paths)
        if not self._is_scanning:
            self._is_scanning = True
            # While it polls, a batch is no sign of a save.
            self._start(self._announce_backlog(), brings_saves=self._watch.sees_every_save)

    async def _announce_backlog(self) -> None:
        try:
            while self._backlog:
                paths, self._backlog = self._backlog, set()
                await self._announce(paths)
        finally:
            self._is_scanning = False

    async def _announce(self, paths: Collection[str]) -> None:
        await self._take_events()
        try:
            saves = await self._session.take_unposted(paths) if paths else []
        except MouseError as error:
            log.error(str(error))
            return
        if saves:
            self._publisher.files_changed(saves)
        await self._take_events()

    async def _take_events(self) -> None:
        """All that are waiting, in one look at the disk."""
        async with self._taking:
            first, self._received = self._received or self._events.next_nowait(), None
            if first is None:
                return
            began_at, named = time.monotonic(), NamedPaths(self._session.workspace.root)
            events = {e.seq: _complaints(e.seq, named.add(e.data)) for e in self._waiting(first)}
            try:
                changed = await self._session.read(named.paths)
            except MouseError as error:
                changed = []
                for seq, complaints in events.items():
                    complaints += _complaints(seq, [error])
            self._scheduler.changes_posted(events, changed)
            self.latest_take_s = time.monotonic() - began_at

    def _waiting(self, first: Event) -> Iterator[Event]:
        """No further than the board's present end, which a flood keeps moving."""
        end = self._board.last_seq()
        event: Event | None = first
        while event:
            if is_gap_notice(event):
                end = self._publisher.files_changed(list(EVERYTHING))[-1].seq
            else:
                yield event
            event = self._events.next_nowait() if event.seq < end else None

    def _start(
        self, work: Coroutine[None, None, None], *, brings_saves: bool = False
    ) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        if brings_saves:
            self._unread.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._unread.discard(task)
        if not task.cancelled() and (error := task.exception()):
            context = {"message": "changes could not be read", "exception": error}
            task.get_loop().call_exception_handler(context)


def _complaints(seq: int, problems: list[MouseError]) -> list[str]:
    return [f"FILE_CHANGED {seq} was not understood: {problem}."[:500] for problem in problems[:3]]
