"""Appends whole, numbered lines to a file that other writers share."""

import asyncio
import fcntl
import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from blackboard.bridges.jsonl_tail import is_at, lines_backward, parse

# A half-written line that has not grown for this long has lost its writer.
ABANDONED_AFTER_S = 5.0
_FIRST_RETRY_S = 0.001
_LONGEST_RETRY_S = 0.05


class Appender:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._fragment = b""
        self._fragment_seen_at = 0.0

    async def append(self, fields: Mapping[str, Any]) -> None:
        """Waits for other writers without blocking. If cancelled, it has written nothing."""
        delay_s = _FIRST_RETRY_S
        while not self._attempt(fields):
            await asyncio.sleep(delay_s)
            delay_s = min(delay_s * 2, _LONGEST_RETRY_S)

    def _attempt(self, fields: Mapping[str, Any]) -> bool:
        descriptor = os.open(self._path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            unended = next(lines_backward(descriptor))
            if self._is_being_written(unended):
                return False
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            entry = {"timestamp": now, **fields, "seq": _last_seq(descriptor) + 1}
            line = json.dumps(entry, separators=(",", ":"))
            if not is_at(descriptor, self._path):  # whoever archives it may not take the lock
                return False
            _write_whole(descriptor, b"\n" * bool(unended) + line.encode() + b"\n")
            return True
        finally:
            # Closing alone would leave it locked while a child that was just forked has a copy.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

    def _is_being_written(self, unended: bytes) -> bool:
        if unended != self._fragment:
            self._fragment, self._fragment_seen_at = unended, time.monotonic()
        is_fresh = time.monotonic() < self._fragment_seen_at + ABANDONED_AFTER_S
        return bool(unended) and is_fresh and parse(unended) is None


def _last_seq(descriptor: int) -> int:
    """Of the last line that has one."""
    for text in lines_backward(descriptor):
        if type(seq := (parse(text) or {}).get("seq")) is int:
            return seq
    return 0


def _write_whole(descriptor: int, data: bytes) -> None:
    size = os.fstat(descriptor).st_size
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError:
        os.ftruncate(descriptor, size)  # a full disk must not leave readers half a line
        raise
