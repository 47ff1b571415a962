"""What a file holds, and a cheap way to tell that it still does."""

import hashlib
import os
import stat
import time
from typing import NamedTuple

_CHUNK_BYTES = 256 * 1024
_SECOND_NS = 1_000_000_000
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2 * _SECOND_NS


class FileState(NamedTuple):
    """Only `digest` tells whether a file changed. `stamp` spares reading it again."""

    digest: str
    stamp: str


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def read_state(file: str) -> FileState | None:
    """None unless `file` is a regular file that can be read."""
    started_ns = time.time_ns()
    try:
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode):
            return None
        digest = hashlib.sha256()
        with open(file, "rb", buffering=0) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                digest.update(chunk)
    except OSError:
        return None
    # A second write within one tick of the file system's clock would leave the stamp as it is,
    # so a stamp that fresh is marked, and then matches nothing.
    tick_ns = _FINE_TICK_NS if status.st_ctime_ns % _SECOND_NS else _COARSE_TICK_NS
    too_fresh = started_ns - status.st_ctime_ns < tick_ns
    return FileState(digest.hexdigest(), stamp_of(status) + ("?" if too_fresh else ""))
