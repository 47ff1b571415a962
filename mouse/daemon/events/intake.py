"""The daemon's way in: FILE_CHANGED events, and the watcher that is one of their posters."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from itertools import filterfalse

import structlog

from blackboard import Blackboard, Event
from blackboard.events import is_gap_notice
from mouse.daemon.events.named_paths import NamedPaths
from mouse.daemon.events.publisher import Publisher
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.engine.session import Session
from mouse.model.errors import MouseError
from mouse.model.events import FILE_CHANGED
from mouse.project.tree import Tree
from mouse.watch.watcher import Watcher

log = structlog.get_logger()

EVERYTHING = ["."]

_REST_FACTOR = 9
_LONGEST_REST_S = 2.0


class Intake:
    def __init__(
        self, board: Blackboard, session: Session, scheduler: Scheduler, publisher: Publisher
    ) -> None:
        self._board = board
        self._session = session
        self._scheduler = scheduler
        self._publisher = publisher
        self._files = session.workspace.files
        answered = session.workspace.revisions.answered_seq
        after = answered if answered <= board.last_seq() else 0  # a new board begins again
        self._events = board.subscribe(FILE_CHANGED, after=after)
        self.latest_take_s = 0.0  # naming a folder costs a look at every file in it
        self._watcher: Watcher | None = None
        self._watched: tuple[Tree, int] | None = None

    @property
    def is_watching(self) -> bool:
        return self._watcher is not None and self._watcher.fallback is None

    @property
    def notes(self) -> list[str]:
        fallback = self._watcher and self._watcher.fallback
        return [f"polling for changes, because {fallback}"] if fallback else []

    def watch(self) -> None:
        loop = asyncio.get_running_loop()

        def on_batch(paths: set[str]) -> None:
            loop.call_soon_threadsafe(self.announce, paths)

        self.stop_watching()
        self._watched = self._files.tree, self._files.tree.included.revision
        self._watcher = Watcher(self._files.tree, on_batch)
        self._watcher.start()

    def follow_the_tree(self) -> None:
        """Settings and runs both change which files are tracked."""
        if self._watcher and self._watched:
            revision = self._files.tree.included.revision
            if self._watched[0] is not self._files.tree:
                self.watch()
                self.announce(EVERYTHING)
            elif self._watched[1] != revision:
                self._watched = self._files.tree, revision
                self._watcher.refresh()

    def stop_watching(self) -> None:
        if self._watcher:
            self._watcher.stop()

    def announce(self, paths: Iterable[str]) -> None:
        """Post those of these files that differ from what the engine has, and take all posts in."""
        self.drain()
        outputs = self._session.coordinator.outputs
        try:
            differing = self._files.differing(self._files.look(paths))
        except MouseError as error:
            log.error(str(error))
            return
        if saved := outputs.unposted.union(filterfalse(outputs.is_written, differing)):
            self._publisher.files_changed(sorted(saved))
            outputs.unposted.clear()
            self.drain()

    def drain(self) -> None:
        if event := self._events.next_nowait():
            self._take(event)

    async def run(self) -> None:
        """A flood of posts that change nothing gets a small share of the daemon's time."""
        rested_at = 0.0
        async for event in self._events:
            is_flood = time.monotonic() < rested_at
            if not self._take(event):
                rest_s = min(self.latest_take_s * _REST_FACTOR, _LONGEST_REST_S)
                if is_flood:
                    await asyncio.sleep(rest_s)
                rested_at = time.monotonic() + rest_s

    def _take(self, first: Event) -> list[str]:
        """With all that wait behind it, in one look at the disk. Returns the changed files."""
        began_at = time.monotonic()
        named = NamedPaths(self._session.workspace.root)
        complaints = {
            event.seq: _sentences(event.seq, named.add(event.data))
            for event in self._waiting(first)
        }
        try:
            changed = self._session.notice(named.paths)
        except MouseError as error:
            changed = []
            for seq, sentences in complaints.items():
                sentences += _sentences(seq, [error])
        self._scheduler.saved(complaints, changed)
        self.latest_take_s = time.monotonic() - began_at
        return changed

    def _waiting(self, first: Event) -> Iterator[Event]:
        """No further than the board's present end, which a flood keeps moving."""
        end = self._board.last_seq()
        event: Event | None = first
        while event:
            if is_gap_notice(event):
                end = self._publisher.files_changed(EVERYTHING)[-1].seq
            else:
                yield event
            event = self._events.next_nowait() if event.seq < end else None


def _sentences(seq: int, problems: list[MouseError]) -> list[str]:
    return [f"FILE_CHANGED {seq} was not understood: {problem}."[:500] for problem in problems[:3]]
