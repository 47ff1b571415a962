"""How far a named subscriber has read.

Bookmarks are plain files, outside the log, so that a subscriber never takes a lock that a poster
needs. The log's format version covers them too.
"""

import hashlib
import os
from pathlib import Path

from blackboard.database import explained_errors
from blackboard.errors import BlackboardError


class Bookmark:
    def __init__(self, folder: Path, name: str) -> None:
        if not name:
            raise BlackboardError("the subscriber's name is empty", hint="give one, such as 'ci'")
        self._path = folder / hashlib.sha256(name.encode("utf-8", "surrogatepass")).hexdigest()

    def load(self) -> int | None:
        """The last `seq` acknowledged, or None for a name never seen."""
        with explained_errors(self._path):
            try:
                return max(int(self._path.read_bytes()), 0)
            except FileNotFoundError:
                return None
            except ValueError:
                return 0  # Emptied by a power cut. Repeating events is safe; skipping is not.

    def save(self, seq: int) -> None:
        with explained_errors(self._path):
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                # One write of a fixed width, in place: a kill cannot leave half of it.
                os.write(descriptor, b"%020d\n" % seq)
            finally:
                os.close(descriptor)
