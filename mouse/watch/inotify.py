"""File events on Linux."""

import os
import threading
from collections.abc import Iterator

import structlog

from mouse.model.errors import MouseError
from mouse.project.checkouts import GIT_ENTRY
from mouse.project.ignore import ENVIRONMENT_MARKERS
from mouse.project.tree import RULE_FILES, Tree
from mouse.watch.batching import Step
from mouse.watch.kernel import FOLDER_LEFT, Event, Inotify
from mouse.watch.source import EVERYTHING, PathEvent, Report
from mouse.watch.watches import GIT_INDEX, Watches

log = structlog.get_logger()


class InotifySource:
    """Watches tracked folders only. Any error ends it, and the watcher starts another."""

    def __init__(self, tree: Tree, report: Report) -> None:
        self._tree = tree
        self._report = report
        self._inotify = Inotify()
        self._watches = Watches(tree, self._inotify)
        self._lock = threading.Lock()
        self._ended = False
        self._committed: frozenset[str] = frozenset()
        self._moved_from: tuple[int, list[str]] = (0, [])
        self._reader = threading.Thread(target=self._read, name="mouse-inotify", daemon=True)

    def start(self) -> None:
        with self._lock:
            self._reader.start()
            self._watches.sync(EVERYTHING)
            self._committed = self._tree.included.committed
            if EVERYTHING not in self._watches:
                raise FileNotFoundError(f"{self._tree.root} is gone or unreadable")

    def refresh(self) -> None:
        with self._lock:
            added = set() if self._ended else self._watches.sync(EVERYTHING)
        # What was written there just before the watch began would go unseen.
        self._report([(path, Step.FINISHED) for path in added])

    def flush(self) -> bool:
        # Reported under the lock, so that no event is ever between the kernel and the watcher.
        with self._lock:
            if self._ended:
                return False
            path_events: list[PathEvent] = []
            is_intact = False
            try:
                path_events = self._translate(self._inotify.take())
                is_intact = EVERYTHING in self._watches
            except (OSError, MouseError) as error:
                log.warning("file events stopped", reason=str(error))
            finally:
                self._ended = not is_intact
                if path_events or self._ended:
                    self._report(path_events)
            return is_intact

    def is_healthy(self) -> bool:
        return not self._ended and self._reader.is_alive()

    def stop(self) -> None:
        with self._lock:
            self._ended = True
        self._inotify.interrupt()
        self._reader.join()
        self._inotify.close()

    def _read(self) -> None:
        try:
            while not self._ended:
                self._inotify.wait()
                self.flush()
        finally:
            self._ended = True
            self._report([])

    def _translate(self, events: list[Event]) -> list[PathEvent]:
        named: list[tuple[str, Event]] = []
        reshaped: set[str] = set()
        for event in events:
            if event.is_queue_overflow:
                reshaped.add(EVERYTHING)
            elif event.name:
                paths = self._watches.paths(event.wd, os.fsdecode(event.name))
                named += ((path, event) for path in paths)
            elif event.mask & FOLDER_LEFT:
                reshaped |= self._watches.folders(event.wd)
        tracked = self._tree.tracked({path for path, _ in named})
        path_events: list[PathEvent] = []
        for path, event in named:
            if path == GIT_INDEX:
                if _ends_a_save(event) and self._has_other_committed_files():
                    reshaped.add(EVERYTHING)
                continue
            parent, _, name = path.rpartition("/")
            is_named_anew = event.is_create or event.is_move or event.is_delete
            if is_named_anew and path not in tracked and (listing := self._tree.listing_with(path)):
                path_events.append((listing, Step.TOUCHED))
            if name in ENVIRONMENT_MARKERS or (name in RULE_FILES and _ends_a_save(event)):
                reshaped.add(parent or EVERYTHING)
            if name == GIT_ENTRY and parent and is_named_anew:
                reshaped.add(EVERYTHING)  # only then is git asked whose the files there are
            if event.is_directory:
                if path in tracked or path in self._watches:
                    reshaped.add(path)
                continue
            if self._may_change_a_link(path, event, path in tracked):
                reshaped.add(path)
            if path in tracked:
                path_events += self._steps(path, event)
        for path in sorted(reshaped):
            self._watches.sync(path)
        # TOUCHED, since a link's target may be in the middle of a save.
        return path_events + [(path, Step.TOUCHED) for path in reshaped]

    def _has_other_committed_files(self) -> bool:
        before, self._committed = self._committed, self._tree.included.follow_git()
        return before != self._committed

    def _may_change_a_link(self, path: str, event: Event, is_tracked: bool) -> bool:
        if not (event.is_create or event.is_move or event.is_delete):
            return False
        return path in self._watches or (is_tracked and os.path.islink(self._tree.root / path))

    def _steps(self, path: str, event: Event) -> Iterator[PathEvent]:
        cookie, sources = self._moved_from
        if event.is_moved_from:
            self._moved_from = (
                event.cookie,
                [*sources, path] if cookie == event.cookie else [path],
            )
        elif event.is_moved_to and cookie == event.cookie:
            yield from ((source, Step.RENAMED) for source in sources)
        yield path, _step(event)


def _ends_a_save(event: Event) -> bool:
    return _step(event) in (Step.FINISHED, Step.REMOVED)


def _step(event: Event) -> Step:
    if event.is_close_write or event.is_moved_to:
        return Step.FINISHED
    if event.is_delete or event.is_moved_from:
        return Step.REMOVED
    if event.is_create:
        return Step.CREATED
    return Step.WRITTEN if event.is_modify else Step.TOUCHED
