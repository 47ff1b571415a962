"""One suite's last known results and pending work: held in memory, and written through."""

import sqlite3
from collections.abc import Collection, Iterable, Mapping

from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION, Usage
from mouse.model.records import Finding, Record, SuiteState
from mouse.model.sources import Snapshot
from mouse.store.file_recordings import FileRecordings
from mouse.store.recordings import Recordings

_WHOLE = "*"


class SuiteStore:
    def __init__(self, database: sqlite3.Connection, suite: str) -> None:
        self._db = database
        self._suite = suite
        self.recordings = Recordings(database, suite)
        self.file_recordings = FileRecordings(database, suite)
        row = database.execute("SELECT state FROM suites WHERE name = ?", [suite]).fetchone()
        self.state = SuiteState.model_validate_json(row[0]) if row else SuiteState()
        self._pending: dict[str, tuple[int, str]] = {
            file: (revision, reason)
            for file, revision, reason in self._select("file, tick, reason", "owed")
        }
        self.links: set[tuple[str, str]] = set(self._select("source, test_file", "links"))
        self.usage: dict[str, Usage] = {}
        self.observed_at: dict[str, str] = {}  # the digest that each test file had
        for file, digest, used in self._select("file, digest, used", "usage"):
            self.usage[file], self.observed_at[file] = Usage.model_validate_json(used), digest
        columns = "key, test_id, file, passed, failed, skipped, duration_ms, passed_at, finding"
        self.records = {row[0]: _record(*row) for row in self._select(columns, "records")}
        self._failing: list[Record] | None = None

    @property
    def pending(self) -> Selection:
        reasons = {file: reason for file, (_, reason) in self._pending.items()}
        return Selection(whole=reasons.pop(_WHOLE, None), files=reasons)

    @property
    def pending_at(self) -> int:
        """The revision of its newest pending work; -1 if it has none."""
        return max((revision for revision, _ in self._pending.values()), default=-1)

    @property
    def is_due(self) -> bool:
        """Whether there is pending work that no run has yet tried."""
        return self.pending_at > self.state.attempted_at

    @property
    def failing(self) -> list[Record]:
        if self._failing is None:  # a save must not wait for a pass over every test
            self._failing = [record for record in self.records.values() if record.failed]
        return list(self._failing)

    @property
    def untracked_changes(self) -> int:
        """How many whole runs found a changed file that the tree does not track."""
        name = f"untracked_changes:{self._suite}"
        row = self._db.execute("SELECT value FROM counters WHERE name = ?", [name]).fetchone()
        return row[0] if row else 0

    def count_untracked_change(self) -> None:
        row = [f"untracked_changes:{self._suite}", self.untracked_changes + 1]
        self._db.execute("REPLACE INTO counters VALUES (?, ?)", row)

    def enqueue(self, selection: Selection, revision: int) -> None:
        reasons = {_WHOLE: selection.whole} if selection.whole else selection.files
        self._pending |= {file: (revision, reason) for file, reason in reasons.items()}
        rows = ((self._suite, file, revision, reason) for file, reason in reasons.items())
        self._db.executemany("REPLACE INTO owed VALUES (?, ?, ?, ?)", rows)

    def complete(self, files: Collection[str] | None, revision: int) -> None:
        """These files (None for all) ran on the tree as it was at `revision`."""
        completed = [
            file
            for file, (enqueued_at, _) in self._pending.items()
            if enqueued_at <= revision and (files is None or file in files)
        ]
        for file in completed:
            del self._pending[file]
        rows = ((self._suite, file, revision) for file in completed)
        self._db.executemany("DELETE FROM owed WHERE suite = ? AND file = ? AND tick <= ?", rows)

    def save_state(self) -> None:
        row = [self._suite, self.state.model_dump_json()]
        self._db.execute("REPLACE INTO suites VALUES (?, ?)", row)

    def link(self, links: Iterable[tuple[str, str]]) -> None:
        for link in links:
            self.links.add(link)
            self._db.execute("REPLACE INTO links VALUES (?, ?, ?)", [self._suite, *link])

    def replace_records(self, records: list[Record], files: Collection[str] | None) -> None:
        """Whatever else stood for these files (None for all) is gone."""
        kept = {record.key for record in records}
        gone = [
            (self._suite, key)
            for key, record in self.records.items()
            if key not in kept and (files is None or record.file in files)
        ]
        for _, key in gone:
            del self.records[key]
        self.records |= {record.key: record for record in records}
        self._failing = None
        self._db.executemany("DELETE FROM records WHERE suite = ? AND key = ?", gone)
        self._db.executemany(
            "REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", map(self._row, records)
        )

    def replace_usage(
        self, usage: Mapping[str, Usage], files: Collection[str] | None, digests: Snapshot
    ) -> None:
        """Files among `files` (None for all) that have no usage are no longer test files."""
        if files is not None:
            # Only the first reader of a cached file is seen, and another test may be the first now.
            lost = usage.get(SESSION, Usage())
            for file in self.usage.keys() & files:
                was, now = self.usage[file], usage.get(file, Usage())
                lost |= Usage(reads=was.reads - now.reads - {file}, listed=was.listed - now.listed)
            usage = {**usage, SESSION: lost}
        for file in [file for file in self.usage if files is None or file in files]:
            del self.usage[file], self.observed_at[file]
            self._db.execute("DELETE FROM usage WHERE suite = ? AND file = ?", [self._suite, file])
        for file, used in usage.items():
            # A narrow run loads less than the whole suite does.
            both = file == SESSION and SESSION in self.usage
            self.usage[file] = used | self.usage[SESSION] if both else used
            self.observed_at[file] = digests.get(file, "")
            row = [self._suite, file, self.observed_at[file], self.usage[file].model_dump_json()]
            self._db.execute("REPLACE INTO usage VALUES (?, ?, ?, ?)", row)

    def _select(self, columns: str, table: str) -> sqlite3.Cursor:
        return self._db.execute(f"SELECT {columns} FROM {table} WHERE suite = ?", [self._suite])

    def _row(self, record: Record) -> tuple[object, ...]:
        counts = record.passed, record.failed, record.skipped
        finding = record.finding and record.finding.model_dump_json()
        names = self._suite, record.key, record.test_id, record.file
        return *names, *counts, record.duration_ms, record.passed_at, finding


def _record(
    key: str,
    test_id: str,
    file: str,
    passed: int,
    failed: int,
    skipped: int,
    duration_ms: float,
    passed_at: int | None,
    finding: str | None,
) -> Record:
    return Record(
        key=key,
        test_id=test_id,
        file=file,
        passed=passed,
        failed=failed,
        skipped=skipped,
        duration_ms=duration_ms,
        passed_at=passed_at,
        finding=Finding.model_validate_json(finding) if finding else None,
    )
