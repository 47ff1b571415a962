"""A stamp for everything in a project, git-ignored files too. No file is read or watched."""

import os
import re
import threading
from contextlib import suppress

from mouse.project.digests import file_stamp
from mouse.project.ignore import ENVIRONMENT_MARKERS
from mouse.project.tree import Tree

FOLDER = "folder"  # as a stamp

_CHANGE_TIME = re.compile(r"\d+:-?\d+:(\d+):")
# Beside those that the tree always leaves out. `.matrix` is an orchestrator's.
_TOOL_STATE = frozenset(
    {".cache", ".turbo", ".nx", ".parcel-cache", ".vite", ".nyc_output", ".eslintcache"}
    | {".pnpm-store", ".direnv", ".pixi", ".terraform", ".idea", ".jj", ".matrix"}
)


def stat_scan(tree: Tree, stop: threading.Event) -> dict[str, str]:
    """Links to folders are not followed. What it returns once `stop` is set is incomplete."""
    base, barred = os.path.join(tree.root, ""), tree.out_of_bounds()
    stamps: dict[str, str] = {}
    waiting = [""]
    while waiting and not stop.is_set():
        prefix = waiting.pop()
        entries = _entries(base + prefix)
        if prefix and any(entry.name in ENVIRONMENT_MARKERS for entry in entries):
            del stamps[prefix[:-1]]
            continue
        for entry in entries:
            path = prefix + entry.name
            with suppress(OSError):
                is_folder = entry.is_dir()
                is_left_out = entry.name in _TOOL_STATE or entry.path in barred
                if is_left_out or tree.ignore_files.excludes(path, is_folder):
                    continue
                if entry.is_symlink():
                    target = file_stamp(entry.stat()) if entry.is_file() else ""
                    stamps[path] = f"{target}:{os.readlink(entry)}"
                elif is_folder:
                    stamps[path] = FOLDER
                    waiting.append(f"{path}/")
                elif entry.is_file():
                    stamps[path] = file_stamp(entry.stat())
    return stamps


def changed_at(stamp: str) -> float:
    """The time of a file's last change; 0 for anything else."""
    match = _CHANGE_TIME.match(stamp)
    return int(match[1]) / 1e9 if match else 0


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
