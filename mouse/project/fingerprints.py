"""Stamps that show a change to something outside the tree: an interpreter, or its packages."""

import os
import time
from collections.abc import Iterable

from mouse.project.digests import digest_of, stamp_of

_REWRITTEN_BY_INSTALLERS = (".dist-info", ".egg-info", ".egg-link", ".pth", ".py", ".so")


def stamps_of(paths: Iterable[str]) -> dict[str, str]:
    return {path: _stamp(path) for path in paths}


def is_older(path: str, moment: float) -> bool:
    try:
        return is_before(os.path.getctime(path), moment)
    except OSError:
        return False


def is_before(file_time: float, moment: float) -> bool:
    """A time that is yet to come was given before the clock was set back."""
    return not moment <= file_time <= time.time()


def _stamp(path: str) -> str:
    try:
        if not os.path.isdir(path):
            return stamp_of(os.stat(path))
        # A package folder's own time is no guide: it moves when bytecode is first written there.
        with os.scandir(path) as entries:
            listing = sorted(
                (
                    entry.name,
                    entry.name.endswith(_REWRITTEN_BY_INSTALLERS) and entry.stat().st_mtime_ns,
                )
                for entry in entries
                if entry.name != "__pycache__"
            )
    except OSError:
        return "missing"
    return digest_of(ascii(listing).encode())
