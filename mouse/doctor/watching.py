"""Whether saves will be seen at once."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from mouse.doctor.checks import Check
from mouse.project.tree import Tree
from mouse.watch.mounts import silent_file_system

WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")

_GENEROUS_LIMIT = 524_288


def limit(tree: Tree) -> Iterator[Check]:
    folders = len(_folders(tree))
    needed = f"{folders:,} folder{'s' * (folders != 1)} to watch"
    if sys.platform != "linux" or not WATCH_LIMIT.exists():
        yield Check("watch limit", "ok", f"{needed}, and no known limit")
        return
    allowed = int(WATCH_LIMIT.read_text())
    finding = f"{needed}, of {allowed:,} allowed"
    fix = (
        f"run `sudo sysctl fs.inotify.max_user_watches={max(_GENEROUS_LIMIT, 4 * folders)}`,"
        " or leave folders out with `ignore`"
    )
    if folders > allowed:
        yield Check("watch limit", "fault", f"{finding}, so Mouse must poll", fix)
    elif folders > allowed / 2:
        yield Check("watch limit", "warning", f"{finding} for all your programs together", fix)
    else:
        yield Check("watch limit", "ok", finding)


def file_system(tree: Tree) -> Iterator[Check]:
    if kind := silent_file_system(tree.root):
        finding = f"a {kind} mount raises no events for changes made elsewhere, so Mouse polls"
        yield Check("file system", "warning", finding, "keep the project on a local disk")
    else:
        yield Check("file system", "ok", "not one that is known to hide changes")
    closed = [path for path in _folders(tree) if not os.access(tree.root / path, os.R_OK | os.X_OK)]
    if closed:
        finding = f"saves go unseen in unreadable folders: {', '.join(sorted(closed)[:5])}"
        yield Check("file system", "warning", finding, "make them readable, or `ignore` them")


def _folders(tree: Tree) -> list[str]:
    folders: list[str] = []
    tree.visit(".", on_folder=folders.append, on_link=lambda path: None)
    return folders
