"""The daemon's way in: FILE_CHANGED events, and the watcher that is one of their posters."""

import asyncio
import time
from collections.abc import Iterable

import structlog

from blackboard import Blackboard, Event
from blackboard.events import is_gap_notice
from mouse.daemon.publisher import Publisher
from mouse.daemon.scheduler import Scheduler
from mouse.engine.session import Session
from mouse.model.errors import MouseError
from mouse.model.events import FILE_CHANGED, named_files
from mouse.project.paths import project_path
from mouse.project.tree import Tree
from mouse.watch.watcher import Watcher

log = structlog.get_logger()

EVERYTHING = ["."]


class Intake:
    def __init__(
        self, board: Blackboard, session: Session, scheduler: Scheduler, publisher: Publisher
    ) -> None:
        self._session = session
        self._scheduler = scheduler
        self._publisher = publisher
        self._files = session.workspace.files
        answered = session.workspace.ledger.answered_seq
        after = answered if answered <= board.last_seq() else 0  # a new board begins again
        self._events = board.subscribe(FILE_CHANGED, after=after)
        self.latest_take_s = 0.0  # naming a folder costs a look at every file in it
        self._watcher: Watcher | None = None
        self._watched: tuple[Tree, set[str]] | None = None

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
        self._watched = self._files.tree, self._session.workspace.ledger.inputs()
        self._watcher = Watcher(self._files.tree, on_batch)
        self._watcher.start()

    def follow_the_tree(self) -> None:
        """Settings and runs both change which files are tracked."""
        if self._watcher and self._watched:
            inputs = self._session.workspace.ledger.inputs()
            if self._watched[0] is not self._files.tree:
                self.watch()
                self.announce(EVERYTHING)
            elif self._watched[1] != inputs:
                self._watched = self._files.tree, inputs
                self._watcher.refresh()

    def stop_watching(self) -> None:
        if self._watcher:
            self._watcher.stop()

    def announce(self, paths: Iterable[str]) -> None:
        """Post those of these files that differ from what the engine has, and take all posts in."""
        self.drain()
        outputs = self._session.waves.outputs
        try:
            differing = self._files.differing(self._files.look(paths))
        except MouseError as error:
            log.error(str(error))
            return
        if saved := [path for path in differing if not outputs.is_written(path)]:
            self._publisher.files_changed(saved)
            self.drain()

    def drain(self) -> None:
        while event := self._events.next_nowait():
            self._take(event)

    async def run(self) -> None:
        async for event in self._events:
            self._take(event)

    def _take(self, event: Event) -> None:
        if is_gap_notice(event):
            self._publisher.files_changed(EVERYTHING)
            return
        root, began_at = self._session.workspace.root, time.monotonic()
        paths, complaints, changed = [], [], []
        try:
            for name in named_files(event.data):
                try:
                    paths.append(project_path(root, name))
                except MouseError as error:
                    complaints.append(error)
            changed = self._session.notice(paths)
        except MouseError as error:
            complaints.append(error)
        sentences = [
            f"FILE_CHANGED {event.seq} was not understood: {c}."[:500] for c in complaints[:3]
        ]
        self._scheduler.saved(event.seq, changed, sentences)
        self.latest_take_s = time.monotonic() - began_at
