"""File events where there is no inotify, from watchdog's observer. Untested on macOS."""

import os
from collections.abc import Iterator
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserver

from blackboard import platforms
from mouse.project.checkouts import GIT_ENTRY
from mouse.project.tree import Tree
from mouse.watch.batching import Step
from mouse.watch.source import EVERYTHING, PathEvent, Report

_STEPS: dict[type[events.FileSystemEvent], Step] = {
    events.FileCreatedEvent: Step.WRITTEN,
    events.FileModifiedEvent: Step.WRITTEN,
    events.FileAttribEvent: Step.TOUCHED,
    events.FileMovedEvent: Step.FINISHED,
    events.FileDeletedEvent: Step.REMOVED,
    events.DirCreatedEvent: Step.FINISHED,
    events.DirMovedEvent: Step.FINISHED,
    events.DirDeletedEvent: Step.REMOVED,
    events.EventsLostEvent: Step.FINISHED,
}
_POLL_INTERVAL_S = 0.1


def _new_observer() -> BaseObserver:
    if platforms.is_portable_forced():
        return PollingObserver(timeout=_POLL_INTERVAL_S)  # watchdog's own choice would be inotify
    if platforms.IS_MACOS:
        with suppress(ImportError):  # watchdog was built without its extension
            from mouse.watch import fsevents

            return fsevents.Observer()
    return Observer()


class PortableSource(events.FileSystemEventHandler):
    """One recursive watch on the root, and one for each link's target."""

    def __init__(self, tree: Tree, report: Report) -> None:
        self._tree = tree
        self._report = report
        self._observer = _new_observer()
        self._targets: dict[str, str] = {}

    def start(self) -> None:
        self._observer.start()
        self.refresh()

    def refresh(self) -> None:
        links = [EVERYTHING]
        self._tree.visit(EVERYTHING, on_folder=lambda _: None, on_link=links.append)
        self._targets = {link: os.path.realpath(self._tree.root / link) for link in links}
        for link, target in self._targets.items():
            is_folder = link == EVERYTHING or os.path.isdir(target)
            folder = target if is_folder else os.path.dirname(target)
            if link == EVERYTHING or os.path.isdir(folder):
                self._observer.schedule(self, folder, recursive=is_folder, event_filter=[*_STEPS])

    def flush(self) -> bool:
        return False  # The observer cannot say what is still on its way.

    def is_healthy(self) -> bool:
        threads = [self._observer, *self._observer.emitters]
        return all(thread.is_alive() for thread in threads)

    def stop(self) -> None:
        self._observer.stop()
        self._observer.join()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._report([(EVERYTHING, Step.FINISHED)])
            return
        source, step = os.fsdecode(event.src_path), _STEPS.get(type(event), Step.TOUCHED)
        if not event.dest_path:
            self._report(list(self._path_events(source, _judged(step, source))))
            return
        left = list(self._path_events(source, Step.REMOVED))
        arrived = list(self._path_events(os.fsdecode(event.dest_path), step))
        renamed = [(path, Step.RENAMED) for path, _ in left if arrived]
        self._report([*left, *renamed, *arrived])

    def _path_events(self, file: str, step: Step) -> Iterator[PathEvent]:
        names = self._names(file)
        paths = self._tree.tracked(names)
        paths.update(filter(None, map(self._tree.listing_with, set(names) - paths)))
        if any(name.endswith(f"/{GIT_ENTRY}") for name in names) and step is not Step.TOUCHED:
            paths.add(EVERYTHING)  # a folder has become another checkout, or ceased to be one
        if file == self._tree.ignore_files.index_file:
            before = self._tree.included.committed
            paths.update(before ^ self._tree.included.follow_git())
        return ((path, step) for path in paths)

    def _names(self, file: str) -> list[str]:
        return [
            os.path.normpath(link + file.removeprefix(target))
            for link, target in self._targets.items()
            if f"{file}/".startswith(f"{target}/")
        ]


def _judged(step: Step, file: str) -> Step:
    """No event says that a file was closed. A save that has only begun has left it empty."""
    with suppress(OSError):
        if step is Step.WRITTEN and os.path.getsize(file):
            return Step.FINISHED
    return step
