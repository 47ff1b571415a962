"""Past cold runs, each with its whole report."""

import sqlite3
import time
import zlib
from datetime import UTC, datetime

from mouse.model.history import PastRun
from mouse.model.report import Report, Summary

MAX_AGE_S = 30 * 24 * 3600
MAX_RUNS = 2000
MAX_BYTES = 64 * 1024 * 1024


class Runs:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def add(self, report: Report, message: str) -> None:
        packed = zlib.compress(report.model_dump_json().encode(), 1)
        self._db.execute(
            "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)",
            [report.run_id, time.time(), report.status, message, packed],
        )

    def amend(self, report: Report) -> None:
        packed = zlib.compress(report.model_dump_json().encode(), 1)
        self._db.execute("UPDATE runs SET report = ? WHERE run_id = ?", [packed, report.run_id])

    def latest(self) -> Report | None:
        row = self._db.execute("SELECT report FROM runs ORDER BY number DESC LIMIT 1").fetchone()
        return _unpacked(row[0]) if row else None

    def named(self, part: str) -> list[Report]:
        """Those whose id starts or ends so; two at most, which tells one from several."""
        query = (
            "SELECT report FROM runs"
            " WHERE ?1 IN (substr(run_id, 1, length(?1)), substr(run_id, -length(?1))) LIMIT 2"
        )
        return [_unpacked(packed) for (packed,) in self._db.execute(query, [part])]

    def up_to(self, run_id: str | None, most: int) -> list[tuple[PastRun, Summary]]:
        """This run and those before it, oldest first."""
        rows = self._db.execute(
            "SELECT run_id, finished_at, status, message, report FROM runs"
            " WHERE number <= (SELECT number FROM runs WHERE run_id = ?)"
            " ORDER BY number DESC LIMIT ?",
            [run_id, most],
        )
        return [
            (
                PastRun(run_id=name, finished_at=moment(at), status=status, message=line),
                _unpacked(packed).summary,
            )
            for name, at, status, line, packed in rows
        ][::-1]

    def recent(self, most: int) -> list[PastRun]:
        rows = self._db.execute(
            "SELECT run_id, finished_at, status, message FROM runs ORDER BY number DESC LIMIT ?",
            [most],
        )
        return [
            PastRun(run_id=run_id, finished_at=moment(at), status=status, message=line)
            for run_id, at, status, line in rows
        ]

    def prune(self) -> None:
        prune_oldest(self._db, "runs", "report")


def _unpacked(packed: bytes) -> Report:
    return Report.model_validate_json(zlib.decompress(packed))


def moment(timestamp: float) -> str:
    text = datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")


def prune_oldest(database: sqlite3.Connection, table: str, bulk: str) -> None:
    """By age, number and the size of the column `bulk`. The latest row always stays."""
    database.execute(
        f"""
        DELETE FROM {table} WHERE number IN (
            SELECT number FROM (
                SELECT number, finished_at, count(*) OVER newer AS place,
                       sum(length({bulk})) OVER newer AS bytes
                FROM {table} WINDOW newer AS (ORDER BY number DESC)
            ) WHERE place > 1 AND (finished_at < ? OR place > ? OR bytes > ?)
        )
        """,
        [time.time() - MAX_AGE_S, MAX_RUNS, MAX_BYTES],
    )
