"""A suite's recorded inputs, and its results on trees that it has been tested on."""

import json
import sqlite3
import sys
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from mouse.model.outcomes import Usage
from mouse.model.recording import Adopted, Holder, Module, Recording, Segment, Write, words_of
from mouse.model.records import Record

# Raise it when the layout, or what the probe records, changes. Older rows are then made again.
VERSION = 3
_PLAIN_FIELDS = (
    "revision", "environment", "order", "is_shuffled", "state_ms", "has_run_in_order", "refusal",
    "made_at",
)  # fmt: skip
_TREES_KEPT = 40
_TREES_KEPT_BYTES = 16 * 1024 * 1024  # for each suite


class TreeResults(NamedTuple):
    """A suite's results on one tree, without those of the files that must run again."""

    records: list[Record]
    usage: dict[str, Usage]
    to_run: list[str]


class Recordings:
    def __init__(self, database: sqlite3.Connection, suite: str) -> None:
        self._db = database
        self._suite = suite

    def stamp(self) -> int | None:
        """It changes whenever any process stores the recording."""
        row = self._db.execute(
            "SELECT number FROM recordings WHERE suite = ? AND version = ?", [self._suite, VERSION]
        ).fetchone()
        return row[0] if row else None

    def packed(self) -> bytes | None:
        row = self._db.execute("SELECT data FROM recordings WHERE suite = ?", [self._suite])
        return next((data for (data,) in row), None)

    def keep(self, packed: bytes) -> None:
        self._db.execute(
            "REPLACE INTO recordings (suite, version, data) VALUES (?, ?, ?)",
            [self._suite, VERSION, packed],
        )

    def forget_recording(self) -> None:
        self._db.execute("DELETE FROM recordings WHERE suite = ?", [self._suite])

    def trees(self, environment: str) -> list[int]:
        """By revision, the latest first."""
        rows = self._db.execute(
            "SELECT tick FROM trees WHERE suite = ? AND environment = ? AND version = ?"
            " ORDER BY tick DESC",
            [self._suite, environment, VERSION],
        )
        return [revision for (revision,) in rows]

    def results_at(self, revision: int) -> TreeResults:
        [data] = self._db.execute(
            "SELECT data FROM trees WHERE suite = ? AND tick = ?", [self._suite, revision]
        ).fetchone()
        records, usage, to_run = json.loads(zlib.decompress(data))
        return TreeResults(list(map(_record, records)), _usage(usage), to_run)

    def keep_tree(self, revision: int, environment: str, results: TreeResults) -> None:
        records, usage, to_run = results
        data = _compressed([list(map(_row, records)), _usage_rows(usage), to_run])
        self._db.execute(
            "REPLACE INTO trees VALUES (?, ?, ?, ?, ?)",
            [self._suite, revision, environment, VERSION, data],
        )
        self._db.execute(
            "DELETE FROM trees WHERE suite = ?1 AND tick IN (SELECT tick FROM ("
            " SELECT tick, count(*) OVER later AS trees, sum(length(data)) OVER later AS bytes"
            " FROM trees WHERE suite = ?1 WINDOW later AS (ORDER BY tick DESC)"
            ") WHERE trees > ?2 OR bytes > ?3)",
            [self._suite, _TREES_KEPT, _TREES_KEPT_BYTES],
        )

    def forget_trees(self, revisions: Iterable[int] | None = None) -> None:
        if revisions is None:
            self._db.execute("DELETE FROM trees WHERE suite = ?", [self._suite])
        rows = ((self._suite, revision) for revision in revisions or ())
        self._db.executemany("DELETE FROM trees WHERE suite = ? AND tick = ?", rows)


def pack(recording: Recording) -> bytes:
    """Inputs and writes are numbered, since most recur in many tests. Safe in a thread."""
    inputs: dict[str, int] = {}
    writes: dict[Write, int] = {}

    def numbered(segments: Mapping[str, Segment]) -> dict[str, list[Any]]:
        return {
            name: [
                [inputs.setdefault(each, len(inputs)) for each in segment.inputs],
                [writes.setdefault(each, len(writes)) for each in segment.writes],
                *segment[2:],
            ]
            for name, segment in segments.items()
        }

    return _compressed(
        {
            "plain": {name: getattr(recording, name) for name in _PLAIN_FIELDS},
            "in_order": numbered(recording.in_order),
            "alone": numbered(recording.alone),
            "inputs": list(inputs),
            "writes": list(writes),
            "mentions": {name: list(words) for name, words in recording.mentions.items()},
            "modules": {path: list(map(list, each)) for path, each in recording.modules.items()},
            "holders": {name: [list(h.names), *h[1:]] for name, h in recording.holders.items()},
            "results": {name: list(map(_row, each)) for name, each in recording.results.items()},
            "usage": _usage_rows(recording.usage),
            "adopted": recording.adopted,
        }
    )


def unpack(packed: bytes) -> Recording:
    """Safe in a thread."""
    data = json.loads(zlib.decompress(packed))
    input_at = list(map(sys.intern, data["inputs"])).__getitem__
    write_at = [Write(*map(sys.intern, each)) for each in data["writes"]].__getitem__

    def segments(rows: dict[str, list[Any]]) -> dict[str, Segment]:
        return {
            name: Segment(tuple(map(input_at, inputs)), tuple(map(write_at, writes)), *counts)
            for name, (inputs, writes, *counts) in rows.items()
        }

    return Recording(
        **data["plain"],
        in_order=segments(data["in_order"]),
        alone=segments(data["alone"]),
        mentions={name: words_of(words) for name, words in data["mentions"].items()},
        modules={path: Module(*map(words_of, each)) for path, each in data["modules"].items()},
        holders={name: Holder(words_of(h[0]), *h[1:]) for name, h in data["holders"].items()},
        results={name: list(map(_record, rows)) for name, rows in data["results"].items()},
        usage=_usage(data["usage"]),
        adopted=data["adopted"] and Adopted(*data["adopted"]),
    )


def _compressed(data: object) -> bytes:
    return zlib.compress(json.dumps(data, separators=(",", ":")).encode(), 1)


def _row(record: Record) -> list[object]:
    names = record.test_id, record.key, record.file
    return [*names, record.passed, record.skipped, round(record.duration_ms, 2)]


def _record(row: list[Any]) -> Record:
    test_id, key, file, passed, skipped, duration_ms = row
    return Record(
        test_id=test_id,
        key=key,
        file=file,
        passed=passed,
        failed=0,
        skipped=skipped,
        duration_ms=duration_ms,
    )


def _usage_rows(usage: Mapping[str, Usage]) -> dict[str, list[object]]:
    return {
        file: [list(used.reads), list(used.modules), list(used.listed), used.spawns]
        for file, used in usage.items()
    }


def _usage(rows: dict[str, list[Any]]) -> dict[str, Usage]:
    return {
        file: Usage(reads=reads, modules=modules, listed=listed, spawns=spawns)
        for file, (reads, modules, listed, spawns) in rows.items()
    }
