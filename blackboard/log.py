"""The events on disk: appending, selecting and pruning."""

import fcntl
import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from blackboard.database import explained_errors, open_database, transaction
from blackboard.errors import BlackboardError
from blackboard.events import Event, gap_notice

MIGRATIONS = (
    """
    CREATE TABLE events (
        seq        INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, even once all are pruned
        posted_ms  INTEGER NOT NULL,                   -- since the Unix epoch
        start_byte INTEGER NOT NULL,                   -- running total of the sizes before it
        id         TEXT NOT NULL,
        event_type TEXT NOT NULL,
        payload    BLOB NOT NULL                       -- JSON: agent and data
    );
    """,
    # A table apart, since a process of the first format may still be inserting events.
    """
    CREATE INDEX events_by_id ON events (id);
    CREATE TABLE arrivals (          -- the events that are not this board's own
        seq    INTEGER PRIMARY KEY,
        bridge BLOB NOT NULL         -- the target that it came from
    );
    """,
)

MAX_SEQ = 2**63 - 1
# A post writes three or four whole pages while the other posters wait.
_PAGE_BYTES = 1024
_ROW_OVERHEAD_BYTES = 64
_SHARE_BETWEEN_CHECKS = 0.005
_MS_BETWEEN_CHECKS = 60_000

_END_BYTE = f"""coalesce((
    SELECT start_byte + length(payload) + length(event_type) + {_ROW_OVERHEAD_BYTES}
    FROM events ORDER BY seq DESC LIMIT 1
), 0)"""
_INSERT = f"INSERT INTO events VALUES (NULL, ?, {_END_BYTE}, ?, ?, ?)"


@dataclass(frozen=True, kw_only=True)
class Retention:
    max_age_s: float = 7 * 24 * 3600
    max_bytes: int = 64 * 1024 * 1024


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What one consistent look at the log found."""

    gap: Event | None
    events: list[Event]
    last_seq: int


class EventLog:
    """One process's handle on the log. Safe to share between threads."""

    def __init__(self, path: Path, retention: Retention) -> None:
        self.closed = False
        self._path = path
        self._retention = retention
        self._checked_ms = 0
        self._unchecked_bytes = 0
        self._connection_lock = threading.Lock()
        self._connection = open_database(path, migrations=MIGRATIONS, page_bytes=_PAGE_BYTES)
        self._inode = _inode(path)
        with explained_errors(path):
            self._post_lock = path.with_name("post.lock").open("ab")

    def close(self) -> None:
        with self._connection_lock:
            self.closed = True
            self._connection.close()
            self._post_lock.close()

    def append(self, event_type: str, payload: bytes) -> Event:
        # Led by the time, so that new ids share a page of their index.
        event_id = f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"
        with self._turn_to_post(len(payload)) as now_ms:
            row = (now_ms, event_id, event_type, payload)
            seq = self._connection.execute(_INSERT, row).lastrowid
        assert seq is not None
        return _to_event(seq, *row)

    def admit(self, event_type: str, payload: bytes, *, event_id: str, bridge: str) -> bool:
        """Append a foreign event and mark it so, in one step, unless its id is here already."""
        with self._turn_to_post(len(payload)) as now_ms, transaction(self._connection) as writing:
            if writing.execute("SELECT 1 FROM events WHERE id = ?", (event_id,)).fetchone():
                return False
            seq = writing.execute(_INSERT, (now_ms, event_id, event_type, payload)).lastrowid
            writing.execute("INSERT INTO arrivals VALUES (?, ?)", (seq, os.fsencode(bridge)))
        return True

    def own_seqs(self, first: int, last: int) -> set[int]:
        query = """
            SELECT seq FROM events LEFT JOIN arrivals USING (seq)
            WHERE seq BETWEEN ? AND ? AND bridge IS NULL
        """
        with explained_errors(self._path), self._connected() as connection:
            return {seq for (seq,) in connection.execute(query, (first, last))}

    def last_seq(self) -> int:
        with explained_errors(self._path), self._connected():
            return self._last_seq()

    def select(
        self, types: Sequence[str], *, after: int, limit: int | None, newest: bool = False
    ) -> Selection:
        """The oldest `limit` matches after a `seq`, or the `newest`; in order either way."""
        of_type = f"AND event_type IN ({', '.join('?' * len(types))})" if types else ""
        query = f"""
            SELECT seq, posted_ms, id, event_type, payload FROM events WHERE seq > ? {of_type}
            ORDER BY seq {"DESC" if newest else "ASC"} LIMIT ?
        """
        parameters = (min(after, MAX_SEQ), *types, -1 if limit is None else min(limit, MAX_SEQ))
        with explained_errors(self._path), self._connected() as connection:
            try:
                connection.execute("BEGIN")  # One snapshot, or a prune could hide its own gap.
                last_seq = self._last_seq()
                (oldest_seq,) = connection.execute("SELECT min(seq) FROM events").fetchone()
                rows = connection.execute(query, parameters).fetchall()
            finally:
                connection.rollback()
        last_pruned = last_seq if oldest_seq is None else oldest_seq - 1
        return Selection(
            gap=gap_notice(after + 1, last_pruned) if after < last_pruned else None,
            events=[_to_event(*row) for row in (reversed(rows) if newest else rows)],
            last_seq=last_seq,
        )

    @contextmanager
    def _turn_to_post(self, incoming_bytes: int) -> Iterator[int]:
        """Gives the time of posting."""
        with explained_errors(self._path), self._connected():
            now_ms = time.time_ns() // 1_000_000
            # SQLite's busy writers sleep and retry, which starves some. On a flock they queue.
            fcntl.flock(self._post_lock, fcntl.LOCK_EX)
            try:
                if self._pruning_is_due(now_ms, incoming_bytes):
                    self._prune(now_ms, incoming_bytes=incoming_bytes)
                yield now_ms
            finally:
                fcntl.flock(self._post_lock, fcntl.LOCK_UN)

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._connection_lock:
            self._check_usable()
            yield self._connection

    def _check_usable(self) -> None:
        if self.closed:
            raise BlackboardError("the board is closed", hint="open it again")
        # SQLite would carry on in the unlinked file, where nobody else can see an event.
        if _inode(self._path) != self._inode:
            raise BlackboardError(f"{self._path} was deleted while in use", hint="open it again")

    def _last_seq(self) -> int:
        row = self._connection.execute(
            "SELECT seq FROM sqlite_sequence WHERE name = 'events'"
        ).fetchone()
        return int(row[0]) if row else 0

    def _pruning_is_due(self, now_ms: int, incoming_bytes: int) -> bool:
        """Other posters wait on this one, so most posts do not even look."""
        self._unchecked_bytes += incoming_bytes + _ROW_OVERHEAD_BYTES
        return (
            self._unchecked_bytes > self._retention.max_bytes * _SHARE_BETWEEN_CHECKS
            or abs(now_ms - self._checked_ms) > _MS_BETWEEN_CHECKS
        )

    def _prune(self, now_ms: int, *, incoming_bytes: int) -> None:
        """Drop only from the old end, so that what is missing is always one range."""
        self._checked_ms, self._unchecked_bytes = now_ms, 0
        end_byte = self._connection.execute(f"SELECT {_END_BYTE}").fetchone()[0] + incoming_bytes
        max_age_ms, max_bytes = self._retention.max_age_s * 1000, self._retention.max_bytes
        first_kept = self._connection.execute(
            "SELECT seq FROM events WHERE posted_ms >= ? AND start_byte >= ? ORDER BY seq LIMIT 1",
            (now_ms - max_age_ms, end_byte - max_bytes),
        ).fetchone()
        for table in ("events", "arrivals"):
            self._connection.execute(f"DELETE FROM {table} WHERE seq < ?", first_kept or (MAX_SEQ,))


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _to_event(seq: int, posted_ms: int, event_id: str, event_type: str, payload: bytes) -> Event:
    return Event(
        seq=seq,
        id=event_id,
        timestamp=datetime.fromtimestamp(posted_ms / 1000, UTC),
        event_type=event_type,
        **json.loads(payload),
    )
