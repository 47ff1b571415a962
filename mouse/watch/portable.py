"""File events where there is no inotify, from watchdog's observer. Untested on macOS."""

import os

from watchdog import events
from watchdog.observers import Observer

from mouse.project.tree import Tree
from mouse.watch.batching import Step
from mouse.watch.source import EVERYTHING, Report

_STEPS: dict[type[events.FileSystemEvent], Step] = {
    events.FileCreatedEvent: Step.WRITTEN,
    events.FileModifiedEvent: Step.WRITTEN,
    events.FileClosedEvent: Step.FINISHED,
    events.FileMovedEvent: Step.FINISHED,
    events.FileDeletedEvent: Step.REMOVED,
    events.DirCreatedEvent: Step.FINISHED,
    events.DirMovedEvent: Step.FINISHED,
    events.DirDeletedEvent: Step.REMOVED,
    events.EventsLostEvent: Step.FINISHED,
}


class PortableSource(events.FileSystemEventHandler):
    """One recursive watch on the root, and one for each link's target."""

    def __init__(self, tree: Tree, report: Report) -> None:
        self._tree = tree
        self._report = report
        self._observer = Observer()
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
        step = _STEPS.get(type(event), Step.TOUCHED)
        left = Step.REMOVED if event.dest_path else step
        for file, file_step in ((event.src_path, left), (event.dest_path, step)):
            names = self._names(os.fsdecode(file))
            paths = self._tree.tracked(names)
            paths.update(filter(None, map(self._tree.listing_with, set(names) - paths)))
            if os.fsdecode(file) == self._tree.ignore_files.index_file:
                before = self._tree.included.committed
                paths.update(before ^ self._tree.included.follow_git())
            self._report([(path, file_step) for path in paths])

    def _names(self, file: str) -> list[str]:
        return [
            os.path.normpath(link + file.removeprefix(target))
            for link, target in self._targets.items()
            if f"{file}/".startswith(f"{target}/")
        ]
