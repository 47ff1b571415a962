"""The functions that a suite's test files executed, as stored."""

import json
import sqlite3
import sys
import zlib
from typing import Any

from mouse.model.file_recording import FileRecording, Load, RecordedFile
from mouse.model.outcomes import Usage
from mouse.model.records import Record

# A suite has this kind of recording or the one in recordings.py, in the same row, so their
# versions must never meet. Raise it when the layout, or what the probe records, changes.
_VERSION = 1001


class FileRecordings:
    def __init__(self, database: sqlite3.Connection, suite: str) -> None:
        self._db = database
        self._suite = suite

    def stamp(self) -> int | None:
        """It changes whenever any process stores the recording."""
        return next((number for (number,) in self._select("number")), None)

    def packed(self) -> bytes | None:
        return next((data for (data,) in self._select("data")), None)

    def keep(self, packed: bytes) -> None:
        self._db.execute(
            "REPLACE INTO recordings (suite, version, data) VALUES (?, ?, ?)",
            [self._suite, _VERSION, packed],
        )

    def _select(self, column: str) -> list[Any]:
        query = f"SELECT {column} FROM recordings WHERE suite = ? AND version = ?"
        return self._db.execute(query, [self._suite, _VERSION]).fetchall()


def pack(recording: FileRecording) -> bytes:
    """Loads are numbered, since behind a barrel file most are the same. Safe in a thread."""
    numbers: dict[tuple[str, frozenset[Load]], int] = {}
    files = {
        name: [
            _usage_row(file.usage),
            [[r.test_id, r.key, r.passed, r.skipped, r.duration_ms] for r in file.records],
            [numbers.setdefault(each, len(numbers)) for each in file.loads.items()],
            file.checks_types,
            file.doubt,
        ]
        for name, file in recording.files.items()
    }
    loads = [[module, [[x.outline, list(x.unused)] for x in each]] for module, each in numbers]
    data = [recording.revision, recording.environment, _usage_row(recording.session), loads, files]
    return zlib.compress(json.dumps(data, separators=(",", ":")).encode(), 1)


def unpack(packed: bytes) -> FileRecording:
    """Safe in a thread."""
    revision, environment, session, load_rows, file_rows = json.loads(zlib.decompress(packed))
    loads = [
        (module, frozenset(Load(outline, frozenset(map(tuple, unused))) for outline, unused in row))
        for module, row in load_rows
    ]
    files = {
        name: RecordedFile(
            usage=_usage(usage),
            records=[_record(name, *row) for row in records],
            loads=dict(map(loads.__getitem__, numbers)),
            checks_types=checks_types,
            doubt=doubt,
        )
        for name, (usage, records, numbers, checks_types, doubt) in file_rows.items()
    }
    return FileRecording(
        revision=revision, environment=environment, session=_usage(session), files=files
    )


def _record(file: str, test_id: str, key: str, passed: int, skipped: int, ms: float) -> Record:
    return Record(
        test_id=test_id,
        key=key,
        file=file,
        passed=passed,
        failed=0,
        skipped=skipped,
        duration_ms=ms,
    )


def _usage_row(used: Usage) -> list[object]:
    return [list(used.reads), list(used.modules), list(used.listed), used.spawns]


def _usage(row: list[Any]) -> Usage:
    reads, modules, listed = (set(map(sys.intern, paths)) for paths in row[:3])
    return Usage(reads=reads, modules=modules, listed=listed, spawns=row[3])
