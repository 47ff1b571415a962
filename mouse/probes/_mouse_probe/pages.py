"""Has a waiting fork copy its memory now, which its first tests would otherwise do page by page."""

from __future__ import annotations

import select
from contextlib import suppress

_POPULATE_READ, _POPULATE_WRITE = 22, 23  # madvise, since Linux 5.14
_CHUNK_BYTES = 1 << 20
_MOST_BYTES = 400 << 20


def copy_ahead(descriptor: int) -> None:
    """Stops as soon as there is something to read on `descriptor`."""
    with suppress(ImportError, OSError, AttributeError, ValueError):
        if _is_readable(descriptor):
            return
        import ctypes

        advise = ctypes.CDLL(None).madvise
        advise.argtypes = [ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int]
        left = _MOST_BYTES
        for start, end, advice in _mappings_in_use():
            for address in range(start, end, _CHUNK_BYTES):
                size = min(_CHUNK_BYTES, end - address)
                left -= size
                if left < 0 or _is_readable(descriptor):
                    return
                advise(address, size, advice)


def _is_readable(descriptor: int) -> bool:
    return bool(select.select([descriptor], [], [], 0)[0])


def _mappings_in_use() -> list[tuple[int, int, int]]:
    """Private memory that is mostly in use, and the interpreter's own code."""
    mappings = []
    with open("/proc/self/smaps") as lines:
        for line in lines:
            fields = line.split()
            if not fields[0].endswith(":"):
                start, end = (int(address, 16) for address in fields[0].split("-"))
                access, name = fields[1], fields[-1].rpartition("/")[2]
                if access.startswith("r-") and name.startswith(("python", "libpython", "libc.")):
                    mappings.append((start, end, _POPULATE_READ))
            elif fields[0] == "Rss:" and access == "rw-p" and int(fields[1]) * 4096 >= end - start:
                mappings.append((start, end, _POPULATE_WRITE))
    return mappings
