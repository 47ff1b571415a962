"""The project's coverage: the latest in full, and one figure of each earlier run."""

import sqlite3

from blackboard.database import transaction
from mouse.model.report import Coverage


class CoverageLog:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def keep(self, run_id: str, revision: int, coverage: Coverage | None) -> None:
        """None says that it was tried, so that the daemon does not try for ever."""
        with transaction(self._db):
            self._db.execute("UPDATE coverage SET whole = NULL WHERE whole IS NOT NULL")
            self._db.execute(
                "INSERT INTO coverage VALUES (?, ?, ?, ?)",
                [
                    run_id,
                    revision,
                    coverage and coverage.headline,
                    coverage and coverage.model_dump_json(),
                ],
            )

    def was_tried_at(self, revision: int) -> bool:
        return bool(
            self._db.execute("SELECT 1 FROM coverage WHERE tick = ?", [revision]).fetchone()
        )

    def at(self, revision: int) -> Coverage | None:
        row = self._db.execute(
            "SELECT whole FROM coverage WHERE tick = ? AND whole IS NOT NULL", [revision]
        ).fetchone()
        return Coverage.model_validate_json(row[0]) if row else None

    def trend(self) -> dict[str, float]:
        """The percentage of lines, or else of statements, by run."""
        return dict(self._db.execute("SELECT run_id, lines FROM coverage WHERE lines IS NOT NULL"))

    def prune(self) -> None:
        self._db.execute(
            "DELETE FROM coverage WHERE run_id NOT IN (SELECT run_id FROM runs)"
            " AND rowid < (SELECT max(rowid) FROM coverage)"
        )
