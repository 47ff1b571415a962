"""What can be worked out again: versions of source files, their scans, and traces."""

import json
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from blackboard.database import open_database, transaction
from blackboard.errors import CorruptStoreError
from mouse.model.sources import Scan, Snapshot, content_part
from mouse.store.schema import CACHE_MIGRATIONS

_OLD_VERSIONS_KEPT = 2000
MAX_OLD_BYTES = 64 * 1024 * 1024


class Cache:
    def __init__(self, state: Path) -> None:
        path = state / "cache.db"
        try:
            self._db = open_database(path, migrations=CACHE_MIGRATIONS)
        except CorruptStoreError:
            for part in state.glob("cache.db*"):
                part.unlink()
            self._db = open_database(path, migrations=CACHE_MIGRATIONS)

    def close(self) -> None:
        self._db.close()

    def batch(self) -> AbstractContextManager[object]:
        return transaction(self._db)

    def content(self, digest: str) -> bytes | None:
        row = self._db.execute(
            "SELECT content FROM sources WHERE digest = ?", [content_part(digest)]
        ).fetchone()
        return zlib.decompress(row[0]) if row else None

    def outline(self, digest: str) -> str | None:
        row = self._db.execute(
            "SELECT outline FROM sources WHERE digest = ?", [content_part(digest)]
        ).fetchone()
        return row[0] if row else None

    def keep(self, digest: str, content: bytes, outline: str | None = None) -> None:
        self._db.execute(
            "INSERT INTO sources VALUES (?, ?, ?, ?) ON CONFLICT (digest) DO UPDATE"
            " SET outline = coalesce(excluded.outline, outline), kept_at = excluded.kept_at",
            [digest, zlib.compress(content, 1), outline, time.time()],
        )

    def scans(self) -> dict[str, tuple[str, Scan]]:
        rows = self._db.execute("SELECT path, digest, scan FROM scans")
        return {path: (digest, Scan(*json.loads(scan))) for path, digest, scan in rows}

    def keep_scan(self, path: str, digest: str, scan: Scan) -> None:
        self._db.execute("REPLACE INTO scans VALUES (?, ?, ?)", [path, digest, json.dumps(scan)])

    def traces(self, suite: str) -> Iterator[tuple[str, list[str]]]:
        for key, names in self._db.execute(
            "SELECT key, names FROM traces WHERE suite = ?", [suite]
        ):
            yield key, json.loads(zlib.decompress(names))

    def keep_traces(self, suite: str, traces: Mapping[str, Iterable[str]]) -> None:
        rows = (
            (suite, key, zlib.compress(json.dumps(list(names)).encode(), 1))
            for key, names in traces.items()
        )
        with self.batch():
            self._db.executemany("REPLACE INTO traces VALUES (?, ?, ?)", rows)

    def prune(self, files: Snapshot, tests: Mapping[str, Iterable[str]]) -> None:
        """Drop what is about files and tests that are gone, and the oldest versions of sources."""
        present = set(map(content_part, files.values()))
        with self.batch():
            rows = self._db.execute(
                "SELECT digest, length(content) + coalesce(length(outline), 0) FROM sources"
                " ORDER BY kept_at DESC"
            )
            old, total, past = [row for row in rows if row[0] not in present], 0, []
            for place, (digest, size) in enumerate(old):
                total += size
                if place >= _OLD_VERSIONS_KEPT or total > MAX_OLD_BYTES:
                    past.append((digest,))
            self._db.executemany("DELETE FROM sources WHERE digest = ?", past)
            gone = [
                row for row in self._db.execute("SELECT path FROM scans") if row[0] not in files
            ]
            self._db.executemany("DELETE FROM scans WHERE path = ?", gone)
            known = {(suite, key) for suite, keys in tests.items() for key in keys}
            stale = set(self._db.execute("SELECT suite, key FROM traces")) - known
            self._db.executemany("DELETE FROM traces WHERE suite = ? AND key = ?", stale)
