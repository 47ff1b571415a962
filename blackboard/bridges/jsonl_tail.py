"""Follows a file of lines that others append to, truncate and replace."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from blackboard.events import MAX_EVENT_BYTES

_ANCHOR_BYTES = 4096
_CHUNK_BYTES = 64 * 1024


class Cursor(NamedTuple):
    """A place in one incarnation of the file. Lines have no id, so this is what names them."""

    incarnation: str
    inode: int
    offset: int
    anchor: str  # a digest of the bytes before `offset`, which a file begun again will not match

    @classmethod
    def at_start(cls, inode: int = 0) -> "Cursor":
        return cls(os.urandom(16).hex(), inode, 0, _digest(b""))


class Line(NamedTuple):
    incarnation: str
    offset: int
    text: bytes | None  # None if it is too long to be an event

    @property
    def id(self) -> str:
        return f"{self.incarnation}-{self.offset}"


def parse(text: bytes) -> dict[str, Any] | None:
    """The object on a line, or None."""
    try:
        value = json.loads(text.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def lines_backward(descriptor: int) -> Iterator[bytes]:
    """The last comes first. It is empty if the file ends with a newline."""
    end, rest, step = os.fstat(descriptor).st_size, b"", _ANCHOR_BYTES
    while end:
        start = max(0, end - step)
        rest, *whole = (os.pread(descriptor, end - start, start) + rest).split(b"\n")
        yield from reversed(whole)
        end, step = start, step * 2
    yield rest


class Tail:
    """Store `cursor` after each call that moves it, to resume from there."""

    def __init__(self, path: Path, cursor: Cursor | None) -> None:
        """Without a cursor, the lines that the file has now are passed over."""
        self._path = path
        self._descriptor: int | None = None
        self._searched = 0  # bytes of an overlong line that are known to hold no newline
        self.cursor = cursor or Cursor.at_start()
        if cursor is None and (descriptor := self._open()) is not None:
            status = os.fstat(descriptor)
            last = next(lines_backward(descriptor))
            offset = max(0, status.st_size - (0 if parse(last) else len(last)))
            self.cursor = Cursor.at_start(status.st_ino)
            self._advance(offset, _before(descriptor, offset))

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def read(self) -> list[Line] | None:
        """The next few lines, or None if there is nothing new.

        A file that begins again gives no lines at first, so that its cursor is stored before any.
        """
        if (descriptor := self._open()) is None:
            return None
        # Asked first: what was appended just before the file was moved away is then still read.
        is_current = is_at(descriptor, self._path)
        inode, offset = os.fstat(descriptor).st_ino, self.cursor.offset
        kept = min(offset, _ANCHOR_BYTES)
        data = os.pread(descriptor, kept + _CHUNK_BYTES, offset - kept)
        if inode != self.cursor.inode or _digest(data[:kept]) != self.cursor.anchor:
            self.cursor, self._searched = Cursor.at_start(inode), 0
            return []
        if len(data) == kept + _CHUNK_BYTES and b"\n" not in data[kept:]:
            data += os.pread(descriptor, MAX_EVENT_BYTES, offset + _CHUNK_BYTES)
        lines = self._take(data, kept) or self._skip_overlong(descriptor, len(data) - kept)
        if lines or is_current:
            return lines or None
        self.close()
        self.cursor, self._searched = Cursor.at_start(), 0
        return []

    def _open(self) -> int | None:
        if self._descriptor is None:
            with suppress(FileNotFoundError):
                self._descriptor = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
        return self._descriptor

    def _take(self, data: bytes, start: int) -> list[Line]:
        *texts, last = data[start:].split(b"\n")
        end = len(data) - len(last)
        if not texts and parse(last):  # nothing can be missing from it but the newline
            texts, end = [last], len(data)
        lines, offset = [], self.cursor.offset
        for text in texts:
            lines.append(Line(self.cursor.incarnation, offset, text))
            offset += len(text) + 1
        if lines:
            self._advance(self.cursor.offset + end - start, data[:end])
        return lines

    def _skip_overlong(self, descriptor: int, waiting: int) -> list[Line]:
        if waiting <= MAX_EVENT_BYTES:
            return []
        start = self.cursor.offset
        while chunk := os.pread(descriptor, MAX_EVENT_BYTES, start + self._searched):
            if (found := chunk.find(b"\n")) >= 0:
                end = start + self._searched + found + 1
                self._advance(end, _before(descriptor, end))
                return [Line(self.cursor.incarnation, start, None)]
            self._searched += len(chunk)
        return []

    def _advance(self, offset: int, before: bytes) -> None:
        self.cursor = self.cursor._replace(offset=offset, anchor=_digest(before[-_ANCHOR_BYTES:]))
        self._searched = 0


def is_at(descriptor: int, path: Path) -> bool:
    """Whether an open file is still the one at `path`."""
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except FileNotFoundError:
        return False


def _before(descriptor: int, offset: int) -> bytes:
    kept = min(offset, _ANCHOR_BYTES)
    return os.pread(descriptor, kept, offset - kept)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
