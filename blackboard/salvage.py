"""Finds out whether a store is damaged, and puts one that is out of the way."""

import json
import sqlite3
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from blackboard.database import explained_errors, open_database
from blackboard.errors import BlackboardError, CorruptStoreError
from blackboard.log import MIGRATIONS

# SQLite checks its own structure, but not the values. Each query here has a way to read them.
Readers = Mapping[str, Callable[[Any], object]]


def is_damaged(path: Path, migrations: Sequence[str], readers: Readers) -> bool:
    """False for a store that is only out of reach, or of a newer release."""
    if not path.is_file():
        return False
    try:
        with explained_errors(path), closing(open_database(path, migrations=migrations)) as store:
            if store.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                return True
            store.text_factory = bytes.decode  # whose failure, unlike SQLite's own, is a ValueError
            for query, read in readers.items():
                for (value,) in store.execute(query):
                    read(value)
    except (CorruptStoreError, sqlite3.DatabaseError, ValueError, TypeError, zlib.error):
        return True
    except BlackboardError:
        pass
    return False


def set_aside(path: Path) -> Path:
    """Returns the folder beside it that now holds the store and its log."""
    folder = path.with_name(f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**9}")
    folder.mkdir(mode=0o700)
    for suffix in ("-wal", "-shm", ""):  # or a new store could meet the old one's log
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(folder / f"{path.name}{suffix}")
    return folder


def is_log_damaged(path: Path) -> bool:
    return is_damaged(path, MIGRATIONS, {"SELECT payload FROM events": json.loads})


def replace_log(path: Path) -> Path:
    """Sets a board's log aside. The new one numbers on from past any `seq` that it can have had.

    Every reader is thus told of a gap, and none takes new events for ones that it has seen.
    """
    folder = set_aside(path)
    with closing(open_database(path, migrations=MIGRATIONS)) as log:
        log.execute("DELETE FROM sqlite_sequence")
        log.execute("INSERT INTO sqlite_sequence VALUES ('events', ?)", [time.time_ns() // 10**6])
    return folder
