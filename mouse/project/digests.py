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
_USUAL_MODES = (0o644, 0o664)  # what git checks a plain file out as


class FileState(NamedTuple):
    """`digest` covers the content, the mode and a link's target. `stamp` avoids reading it again."""

    digest: str
    stamp: str


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def file_stamp(status: os.stat_result) -> str:
    """Unlike the stamps of earlier releases, whose digests left the mode out."""
    return f"{stamp_of(status)}:{status.st_mode:o}"


def read_state(file: str) -> FileState | None:
    """None unless `file` is a regular file, or a link to one."""
    started_ns = time.time_ns()
    try:
        status = os.lstat(file)
        link = link_mark(file) if stat.S_ISLNK(status.st_mode) else ""
        status = os.stat(file) if link else status
        if not stat.S_ISREG(status.st_mode):
            return None
        content = _content_digest(file)
    except OSError:
        return None
    mode = stat.S_IMODE(status.st_mode)
    marks = link if mode in _USUAL_MODES else f"+{mode:o}{link}"
    # A second write within one tick of the file system's clock would leave the stamp as it is,
    # so a stamp that fresh is marked, and then matches nothing.
    tick_ns = _FINE_TICK_NS if status.st_ctime_ns % _SECOND_NS else _COARSE_TICK_NS
    too_fresh = started_ns - status.st_ctime_ns < tick_ns
    return FileState(content + marks, file_stamp(status) + ("?" if too_fresh else ""))


def link_mark(link: str) -> str:
    return f"+link:{digest_of(os.fsencode(os.readlink(link)))[:16]}"


def _content_digest(file: str) -> str:
    digest = hashlib.sha256()
    try:
        with open(file, "rb", buffering=0) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                digest.update(chunk)
    except PermissionError:
        return "unreadable"  # not the same as deleted: a runner still finds it, and fails
    return digest.hexdigest()
