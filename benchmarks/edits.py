"""A change to a project's files, saved as an editor would save it."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Edit:
    kind: str
    description: str
    # The new content of each file, by its path in the project. None deletes the file.
    contents: Mapping[str, bytes | None]


@contextmanager
def saved(edit: Edit, root: Path, *, keep_mtimes: bool = False) -> Iterator[float]:
    """Save the edit, give the monotonic time at which the save began, and undo it afterwards.

    With `keep_mtimes` the undo also puts back modification times, for tools that trust them.
    """
    paths = [root / name for name in edit.contents]
    originals = {path: path.read_bytes() if path.exists() else None for path in paths}
    statuses = {path: path.stat() for path in paths if path.exists()}
    try:
        saved_at = time.monotonic()
        for path, content in zip(paths, edit.contents.values(), strict=True):
            _write(path, content)
        yield saved_at
    finally:
        for path, content in originals.items():
            _write(path, content)
        if keep_mtimes:
            for path, status in statuses.items():
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _write(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
