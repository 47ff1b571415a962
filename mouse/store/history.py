"""Each test's past results, against the content of its inputs; and the tests known to be flaky."""

import json
import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from mouse.model.history import Entry, FlakyTest, PastResult, SuiteHistory
from mouse.model.report import FlakyCandidate
from mouse.store.runs import MAX_AGE_S, moment, prune_oldest

_RUNS_COMPARED = 20
_RUNS_COUNTED = 300
_MANNERS_KEPT = 10
_COLUMNS = "run_id, finished_at, tick, tree, environment, facts, seed, entries"


class History:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def add(self, suite: str, run: SuiteHistory) -> None:
        facts, entries = _packed(run.facts), _packed(list(run.entries.values()))
        self._db.execute(
            f"INSERT INTO suite_runs (suite, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [suite, *run._replace(facts=facts, entries=entries)],
        )

    def on_tree(self, suite: str, tree: str) -> list[SuiteHistory]:
        return list(self._latest("suite = ? AND tree = ?", [suite, tree], _RUNS_COMPARED))

    def at_revision(self, suite: str, revision: int) -> list[SuiteHistory]:
        return list(self._latest("suite = ? AND tick = ?", [suite, revision], _RUNS_COMPARED))

    def of_run(self, suite: str, run_id: str) -> SuiteHistory | None:
        return next(self._latest("suite = ? AND run_id = ?", [suite, run_id], 1), None)

    def latest(self, suite: str) -> list[SuiteHistory]:
        return list(self._latest("suite = ?", [suite], _RUNS_COMPARED))

    def results(self, test: str, most: int) -> list[PastResult]:
        """Of the test with this id, else of those whose id holds the text. Latest first."""

        def matches(run: SuiteHistory) -> list[Entry]:
            entries = [entry for entry in run.entries.values() if test in entry.test_id]
            return [entry for entry in entries if entry.test_id == test] or entries[:most]

        found = [
            PastResult(
                run_id=run.run_id,
                finished_at=moment(run.finished_at),
                suite=suite,
                test_id=entry.test_id,
                result=entry.result,
                duration_ms=entry.duration_ms,
                inputs=f"{run.tree[:8]}-{run.environment[:8]}",
                environment=run.facts,
            )
            for suite, run in self._recent()
            for entry in matches(run)
        ]
        exact = [result for result in found if result.test_id == test]
        # Not by time, which goes back with the clock.
        numbers = dict(self._db.execute("SELECT run_id, max(number) FROM suite_runs GROUP BY 1"))
        return sorted(exact or found, key=lambda result: -numbers.get(result.run_id, 0))[:most]

    def note_flaky(self, suite: str, key: str, flaky: FlakyCandidate, manner: str | None) -> None:
        """With no `manner` it is listed, but that excuses none of its later failures."""
        known = self.flaky_manners(suite, key)
        manners = list(filter(None, [manner, *(known - {manner})]))[:_MANNERS_KEPT]
        described = flaky.test_id, flaky.file, flaky.pattern, flaky.evidence, json.dumps(manners)
        self._db.execute(
            """
            INSERT INTO flakes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (suite, key) DO UPDATE SET
                test_id = excluded.test_id, pattern = excluded.pattern, evidence = excluded.evidence,
                manners = excluded.manners, last_seen = excluded.last_seen
            """,
            [suite, key, *described, time.time(), time.time()],
        )

    def revise_evidence(self, suite: str, key: str, evidence: str) -> None:
        query = "UPDATE flakes SET evidence = ? WHERE suite = ? AND key = ?"
        self._db.execute(query, [evidence, suite, key])

    def flaky_manners(self, suite: str, key: str) -> frozenset[str]:
        query = "SELECT manners FROM flakes WHERE suite = ? AND key = ?"
        row = self._db.execute(query, [suite, key]).fetchone()
        return frozenset(json.loads(row[0]) if row else ())

    def first_seen_flaky(self, suite: str, key: str) -> float | None:
        query = "SELECT first_seen FROM flakes WHERE suite = ? AND key = ?"
        row = self._db.execute(query, [suite, key]).fetchone()
        return row[0] if row else None

    def flaky_tests(self) -> list[FlakyTest]:
        """The least reliable first."""
        rows = self._db.execute(
            "SELECT suite, key, test_id, file, pattern, evidence, first_seen, last_seen FROM flakes"
        ).fetchall()
        runs, flaky = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for suite, run in self._recent() if rows else ():
            runs.update((suite, key) for key in run.entries)
            flaky.update((suite, e.key) for e in run.entries.values() if e.result == "flaky")
        # One that was proven flaky by a later pass has no run that was called so at the time.
        flaky |= Counter((suite, key) for suite, key, *_ in rows)
        runs |= flaky
        tests = [
            FlakyTest(
                test_id=test_id,
                suite=suite,
                file=file,
                pattern=pattern,
                evidence=evidence,
                runs=runs[suite, key],
                flaky_runs=flaky[suite, key],
                rate=round(flaky[suite, key] / runs[suite, key], 3),
                first_seen=moment(first),
                last_seen=moment(last),
            )
            for suite, key, test_id, file, pattern, evidence, first, last in rows
        ]
        return sorted(tests, key=lambda test: (-test.rate, test.test_id))

    def prune(self) -> None:
        prune_oldest(self._db, "suite_runs", "entries")
        self._db.execute("DELETE FROM flakes WHERE last_seen < ?", [time.time() - MAX_AGE_S])

    def _recent(self) -> Iterator[tuple[str, SuiteHistory]]:
        for (suite,) in self._db.execute("SELECT DISTINCT suite FROM suite_runs").fetchall():
            yield from ((suite, run) for run in self._latest("suite = ?", [suite], _RUNS_COUNTED))

    def _latest(self, condition: str, values: list[object], most: int) -> Iterator[SuiteHistory]:
        query = f"SELECT {_COLUMNS} FROM suite_runs WHERE {condition} ORDER BY number DESC LIMIT ?"
        for row in map(SuiteHistory._make, self._db.execute(query, [*values, most])):
            entries = {entry[0]: Entry(*entry) for entry in _unpacked(row.entries)}
            yield row._replace(facts=_unpacked(row.facts), entries=entries)


def _packed(value: object) -> Any:
    return zlib.compress(json.dumps(value).encode(), 1)


def _unpacked(stored: Any) -> Any:
    return json.loads(zlib.decompress(stored))
