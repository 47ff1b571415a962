"""Which changes have been turned into work. The daemon and `mouse run` share it."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from blackboard.database import open_database, transaction
from mouse.project.digests import FileState
from mouse.store.schema import STATE_MIGRATIONS

_JOURNAL_ROWS_KEPT = 50_000


def open_state(state: Path) -> sqlite3.Connection:
    return open_database(state / "state.db", migrations=STATE_MIGRATIONS)


class RevisionStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        self._version = self._data_version()

    def atomically(self) -> AbstractContextManager[object]:
        return transaction(self._db)

    def changed_elsewhere(self) -> bool:
        """Whether another process has written since this was last asked."""
        before, self._version = self._version, self._data_version()
        return before != self._version

    @property
    def latest(self) -> int:
        """0 until changes are first enqueued."""
        return self._counter("tick")

    @property
    def answered_seq(self) -> int:
        return self._counter("answered_seq")

    def answer_through(self, seq: int) -> None:
        self._db.execute("REPLACE INTO counters VALUES ('answered_seq', ?)", [seq])

    def files(self) -> dict[str, FileState]:
        rows = self._db.execute("SELECT path, digest, stamp FROM files")
        return {path: FileState(digest, stamp) for path, digest, stamp in rows}

    def inputs(self) -> set[str]:
        return {path for (path,) in self._db.execute("SELECT path FROM inputs")}

    def add_inputs(self, paths: Iterable[str]) -> None:
        with self.atomically():
            self._db.executemany("REPLACE INTO inputs VALUES (?)", ((path,) for path in paths))

    def advance(self, old_digests: Mapping[str, str | None]) -> int:
        """Begin a new revision, in which these files changed."""
        revision = self.latest + 1
        self._db.execute("REPLACE INTO counters VALUES ('tick', ?)", [revision])
        rows = ((revision, path, digest) for path, digest in old_digests.items())
        self._db.executemany("INSERT INTO journal VALUES (?, ?, ?)", rows)
        self._db.execute(
            "DELETE FROM journal WHERE rowid <= (SELECT max(rowid) FROM journal) - ?",
            [_JOURNAL_ROWS_KEPT],
        )
        return revision

    def save_files(self, states: Iterable[tuple[str, FileState | None]]) -> None:
        for path, state in states:
            if state:
                self._db.execute("REPLACE INTO files VALUES (?, ?, ?)", [path, *state])
            else:
                self._db.execute("DELETE FROM files WHERE path = ?", [path])

    def changes_after(self, revision: int, through: int | None = None) -> dict[str, str | None]:
        """Each file changed since then, latest first, with the digest that it had then."""
        rows = self._db.execute(
            "SELECT path, old_digest FROM journal WHERE tick > ? AND tick <= ? ORDER BY tick DESC",
            [revision, self.latest if through is None else through],
        )
        return dict(rows.fetchall())

    def remembers(self, revision: int) -> bool:
        """Whether the journal still has every change since then."""
        oldest = self._db.execute(
            "SELECT rowid, tick FROM journal ORDER BY rowid LIMIT 1"
        ).fetchone()
        return oldest is None or oldest[0] == 1 or oldest[1] <= revision

    def _counter(self, name: str) -> int:
        row = self._db.execute("SELECT value FROM counters WHERE name = ?", [name]).fetchone()
        return row[0] if row else 0

    def _data_version(self) -> int:
        version: int = self._db.execute("PRAGMA data_version").fetchone()[0]
        return version
