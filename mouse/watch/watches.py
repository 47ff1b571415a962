"""One inotify watch for each tracked folder, and for the folder of each link's target."""

import errno
import os
from collections import defaultdict
from typing import NamedTuple

from mouse.project.paths import is_under
from mouse.project.tree import Tree
from mouse.watch.kernel import Inotify

GIT_INDEX = ".git/index"
_MOST_LINK_HOPS = 40
_WHOLE_FOLDER = ""


class _Place(NamedTuple):
    descriptor: int
    name: str


class Watches:
    """Which project paths each watch speaks for. Through links, one may speak for several."""

    def __init__(self, tree: Tree, inotify: Inotify) -> None:
        self._tree = tree
        self._inotify = inotify
        self._places: dict[str, set[_Place]] = {}
        self._paths: dict[int, dict[str, set[str]]] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._places

    def folders(self, descriptor: int) -> set[str]:
        return self._paths.get(descriptor, {}).get(_WHOLE_FOLDER, set())

    def paths(self, descriptor: int, name: str) -> list[str]:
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
        loosened: set[int] = set()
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
                self._inotify.unwatch(descriptor)

    def _add(self, folder: str) -> int | None:
        try:
            descriptor = self._inotify.watch(folder)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                raise
            return None  # Gone or unreadable. Its parent's watch reports when that changes.
        self._paths.setdefault(descriptor, {})
        return descriptor
