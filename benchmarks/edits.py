"""A change to a project's files, saved as an editor would save it."""

import ast
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

# The new content of each file, by its path in the project. None deletes the file.
Contents = Mapping[str, bytes | None]


@dataclass(frozen=True, kw_only=True)
class Edit:
    kind: str
    description: str
    contents: Contents


class Overlay:
    """Takes a project from one version to another, and back to its own in the end."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._originals: dict[str, bytes | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.move_to({})

    def move_to(self, contents: Contents) -> None:
        for name in contents.keys() - self._originals.keys():
            self._originals[name] = _read(self._root / name)
        for name, content in {**self._originals, **contents}.items():
            if _read(self._root / name) != content:
                _write(self._root / name, content)


@contextmanager
def saved(edit: Edit, root: Path, *, keep_mtimes: bool = False) -> Iterator[float]:
    """Save the edit, give the monotonic time at which the save began, and undo it afterwards.

    With `keep_mtimes` the undo also puts back modification times, for tools that trust them.
    """
    paths = [root / name for name in edit.contents]
    originals = {path: _read(path) for path in paths}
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


def replaced(source: bytes, node: ast.expr | ast.stmt | ast.arg, text: str) -> tuple[str, bytes]:
    """The line of a one-line node with `text` in its place, and the whole source with that line."""
    lines = source.splitlines(keepends=True)
    before = lines[node.lineno - 1]  # Column offsets count UTF-8 bytes.
    after = before[: node.col_offset] + text.encode() + before[node.end_col_offset :]
    lines[node.lineno - 1] = after
    return after.decode().strip(), b"".join(lines)


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _write(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
