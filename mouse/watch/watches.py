"""One inotify watch for each tracked folder, and for the folder of each link's target."""

import errno
import itertools
import os
from collections import defaultdict
from typing import NamedTuple

from watchdog.observers.inotify_c import (
    CallbackId,
    InotifyConstants,
    InotifyEvent,
    InotifyFD,
    Mask,
    WatchDescriptor,
)

from mouse.project.paths import is_under
from mouse.project.tree import Tree

# No opens or reads: they are no changes, and would overflow the kernel's queue.
_EVENT_FILTER = Mask(
    InotifyConstants.IN_CREATE
    | InotifyConstants.IN_MODIFY
    | InotifyConstants.IN_CLOSE_WRITE
    | InotifyConstants.IN_ATTRIB
    | InotifyConstants.IN_MOVE
    | InotifyConstants.IN_DELETE
    | InotifyConstants.IN_DELETE_SELF
    | InotifyConstants.IN_MOVE_SELF
    | InotifyConstants.IN_ONLYDIR
    | InotifyConstants.IN_EXCL_UNLINK
)
GIT_INDEX = ".git/index"
_MOST_LINK_HOPS = 40
_WHOLE_FOLDER = ""


class _Place(NamedTuple):
    descriptor: WatchDescriptor
    name: str


class _Unheard:
    """watchdog wants a listener for each watch, but its events are read in bulk instead."""

    def on_event(self, event: InotifyEvent) -> None: ...
    def on_watch_deleted(self, wd: WatchDescriptor) -> None: ...
    def on_queue_overflow(self) -> None: ...
    def on_events_lost(self) -> None: ...


class Watches:
    """Which project paths each watch speaks for. Through links, one may speak for several."""

    def __init__(self, tree: Tree, inotify: InotifyFD) -> None:
        self._tree = tree
        self._inotify = inotify
        self._places: dict[str, set[_Place]] = {}
        self._paths: dict[WatchDescriptor, dict[str, set[str]]] = {}
        self._listeners: dict[WatchDescriptor, CallbackId] = {}
        self._requests = itertools.count()

    def __contains__(self, path: str) -> bool:
        return path in self._places

    def folders(self, descriptor: WatchDescriptor) -> set[str]:
        return self._paths.get(descriptor, {}).get(_WHOLE_FOLDER, set())

    def paths(self, descriptor: WatchDescriptor, name: str) -> list[str]:
        """The project's names for an entry of a watched folder."""
        inside = [name if f == "." else f"{f}/{name}" for f in self.folders(descriptor)]
        return [*inside, *self._paths.get(descriptor, {}).get(name, ())]

    def sync(self, top: str) -> set[str]:
        """Bring the watches from `top` down in line with the disk. Returns the newly watched."""
        wanted: defaultdict[str, set[_Place]] = defaultdict(set)

        def watch(path: str, folder: str, name: str) -> None:
            if (descriptor := self._add(folder)) is not None:
                wanted[path].add(_Place(descriptor, name))

        def watch_targets(path: str) -> None:
            hop = os.path.join(self._tree.root, path)
            for _ in range(_MOST_LINK_HOPS):
                try:
                    hop = os.path.join(os.path.dirname(hop), os.readlink(hop)).rstrip("/")
                except OSError:
                    return
                watch(path, *os.path.split(hop))

        if top != "." and os.path.islink(self._tree.root / top) and self._tree.tracks(top):
            watch_targets(top)
        if top == ".":  # `git add -f` brings an ignored file in
            watch(GIT_INDEX, *os.path.split(self._tree.ignore_files.index_file))
        self._tree.visit(
            top,
            on_folder=lambda path: watch(path, os.path.join(self._tree.root, path), _WHOLE_FOLDER),
            on_link=watch_targets,
        )
        before = [path for path in self._places if is_under(path, top)] if top in self else []
        added = {path for path, places in wanted.items() if places != self._places.get(path)}
        self._replace({*before, *wanted}, wanted)
        return added - {GIT_INDEX}

    def _replace(self, paths: set[str], wanted: dict[str, set[_Place]]) -> None:
        loosened: set[WatchDescriptor] = set()
        for path in paths:
            for descriptor, name in self._places.pop(path, ()):
                self._paths[descriptor][name].discard(path)
                loosened.add(descriptor)
        for path, places in wanted.items():
            self._places[path] = places
            for descriptor, name in places:
                self._paths[descriptor].setdefault(name, set()).add(path)
        for descriptor in loosened:
            if not any(self._paths[descriptor].values()):
                del self._paths[descriptor]
                self._inotify.remove_callbacks([(descriptor, self._listeners.pop(descriptor))])

    def _add(self, folder: str) -> WatchDescriptor | None:
        # Only the kernel knows whether a folder is watched already, perhaps by another name, and
        # watchdog warns of a listener that asks twice. So each request is a new listener.
        listener = CallbackId(next(self._requests))
        try:
            descriptor = self._inotify.add_callback(
                os.fsencode(folder), _EVENT_FILTER, _Unheard(), listener
            )
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                raise
            return None  # Gone already, as its parent's watch will say.
        if self._listeners.setdefault(descriptor, listener) != listener:
            self._inotify.remove_callbacks([(descriptor, listener)])
        if descriptor < 0:
            return None  # Unreadable, until its parent's watch reports a change of mode.
        self._paths.setdefault(descriptor, {})
        return descriptor
