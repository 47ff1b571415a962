"""The files that tests used, in a form that a project and a worker's copy of it can compare."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from mouse.model.outcomes import Usage
from mouse.model.sources import content_part
from mouse.project.digests import read_state
from mouse.project.ignore import is_clutter


def paths_in(used: Usage, root: Path) -> Iterator[str]:
    """Those that were opened or looked for, and what the folders that were listed hold."""
    yield from sorted(used.reads | used.modules | used.listed)
    for folder in sorted(used.listed):
        names = (name for name in _names_in(root / folder) if not is_clutter(name))
        yield from (os.path.normpath(f"{folder}/{name}") for name in names)


def contents_of(paths: Iterable[str], root: Path) -> dict[str, str]:
    """A digest for each file that exists, and a mark for each folder."""
    found = {}
    for path in paths:
        if state := read_state(str(root / path)):
            found[path] = content_part(state.digest)
        elif os.path.isdir(root / path):
            found[path] = "a folder"
    return found


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
