"""Past runs, each with its whole report."""

import sqlite3
import time
import zlib

from mouse.model.report import Report, Stage

MAX_AGE_S = 30 * 24 * 3600
MAX_RUNS = 2000
MAX_BYTES = 64 * 1024 * 1024


class Runs:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def add(self, report: Report, stage: Stage, message: str) -> None:
        packed = zlib.compress(report.model_dump_json().encode(), 1)
        self._db.execute(
            "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [report.run_id, time.time(), stage, report.status, message, packed],
        )

    def latest(self) -> Report | None:
        """The latest cold run."""
        row = self._db.execute(
            "SELECT report FROM runs WHERE stage = 'settled' ORDER BY number DESC LIMIT 1"
        ).fetchone()
        return Report.model_validate_json(zlib.decompress(row[0])) if row else None

    def prune(self) -> None:
        self._db.execute(
            """
            DELETE FROM runs WHERE number IN (
                SELECT number FROM (
                    SELECT number, finished_at, count(*) OVER newer AS place,
                           sum(length(report)) OVER newer AS bytes
                    FROM runs WINDOW newer AS (ORDER BY number DESC)
                ) WHERE place > 1 AND (finished_at < ? OR place > ? OR bytes > ?)
            )
            """,
            [time.time() - MAX_AGE_S, MAX_RUNS, MAX_BYTES],
        )
