"""A folder for each run: its manifest, a record for each test, raw output and artifacts."""

import json
import os
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic_core import to_json

from mouse.store.runs import MAX_AGE_S, MAX_RUNS

if TYPE_CHECKING:
    from mouse.model.evidence import Manifest, TestRecord

MAX_BYTES = 256 * 1024 * 1024
TESTS = "tests.jsonl"

_MANIFEST = "manifest.json"


class RunFolders:
    def __init__(self, state: Path) -> None:
        self._home = state / "runs"

    def of(self, run_id: str) -> Path:
        return self._home / run_id

    def keep(
        self, manifest: "Manifest", tests: "Iterable[TestRecord]", outputs: Mapping[str, str]
    ) -> None:
        folder = self.of(manifest.run_id)
        folder.mkdir(parents=True, exist_ok=True)
        files = {
            **outputs,
            TESTS: "".join([f"{to_json(test, ensure_ascii=True).decode()}\n" for test in tests]),
            _MANIFEST: manifest.model_dump_json(indent=2),  # last, since it vouches for the rest
        }
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8", errors="backslashreplace")

    def evidence_of(self, run_id: str) -> str | None:
        """The run's folder, unless it was pruned or never finished."""
        return str(self.of(run_id)) if (self.of(run_id) / _MANIFEST).is_file() else None

    def tests_of(self, run_id: str) -> "list[TestRecord] | None":
        """None if they are gone, damaged, or in another release's format."""
        from mouse.model.evidence import EVIDENCE_VERSION

        folder = self.of(run_id)
        with suppress(OSError, ValueError, KeyError):
            if json.loads((folder / _MANIFEST).read_bytes())["version"] == EVIDENCE_VERSION:
                return list(map(json.loads, (folder / TESTS).read_bytes().splitlines()))
        return None

    def prune(self) -> None:
        """By age, number and size. The latest always stays."""
        size, oldest = 0, time.time() - MAX_AGE_S
        for place, (written_at, folder) in enumerate(self._latest_first()):
            size += size_of(folder)
            if place and (written_at < oldest or size > MAX_BYTES or place >= MAX_RUNS):
                shutil.rmtree(folder, ignore_errors=True)

    def _latest_first(self) -> list[tuple[float, str]]:
        """By time, since ids do not order the runs of one second."""
        found = []
        for entry in _entries(str(self._home)):
            with suppress(OSError):  # another process is pruning too
                found.append((entry.stat().st_mtime, entry.path))
        now = time.time()  # what is dated later was written before the clock was set back
        return sorted(found, key=lambda each: (each[0] <= now, each[0]), reverse=True)


def size_of(folder: str) -> int:
    size = 0
    for entry in _entries(folder):
        with suppress(OSError):
            is_folder = entry.is_dir(follow_symlinks=False)
            size += size_of(entry.path) if is_folder else entry.stat(follow_symlinks=False).st_size
    return size


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
