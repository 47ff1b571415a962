"""Which tests a job asks for, where a test's id is `file::name` and is also its key."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any


class Choice:
    def __init__(self, job: dict[str, Any]) -> None:
        self._files = None if job["files"] is None else set(job["files"])
        self._skipped_files = set(job["skip_files"])
        self._skipped = set(job["skip_tests"])
        self._reused = set(job["reused"])
        self._filter = (job["filter"] or "").casefold()
        self._seen: Counter[str] = Counter()
        self._ranks: dict[str, int] | None = None
        if job["tests"] is not None:
            self._ranks = {key: rank for rank, (_, key) in enumerate(job["tests"])}
            self._reused.clear()

    @property
    def is_ordered(self) -> bool:
        return self._ranks is not None

    def unique(self, test_id: str) -> str:
        """Namesakes are numbered in the order in which they are met."""
        self._seen[test_id] += 1
        count = self._seen[test_id]
        return test_id if count == 1 else f"{test_id} #{count}"

    @property
    def wants_every_file(self) -> bool:
        return self._files is None and not self._skipped_files

    def skips_file(self, file: str) -> bool:
        return file in self._skipped_files

    def has_run(self, test_id: str) -> bool:
        return test_id in self._skipped

    def wants_file(self, file: str) -> bool:
        return not self.skips_file(file) and (self._files is None or file in self._files)

    def wants(self, test_id: str) -> bool:
        file = test_id.partition("::")[0]
        if self.has_run(test_id) or test_id in self._reused or not self.wants_file(file):
            return False
        return self._filter in test_id.casefold() and self.rank(test_id) < math.inf

    def rank(self, test_id: str) -> float:
        """Its place in the job's order, where it may be named by its class or its file."""
        if self._ranks is None:
            return 0
        while test_id and test_id not in self._ranks:
            test_id = test_id.rpartition("::")[0]
        return self._ranks.get(test_id, math.inf)
