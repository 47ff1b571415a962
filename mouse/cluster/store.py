"""A worker's files: contents by their hashes, and the copies of projects that are made from them."""

import fcntl
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from blackboard.privacy import make_private
from mouse.cluster.messages import Entry
from mouse.project.digests import digest_of

LIMIT_VARIABLE = "MOUSE_WORKER_CACHE_MB"

_USUAL_LIMIT_MB = 10_240
_PRUNE_INTERVAL_S = 600
_IN_USE_S = 60  # contents that were asked about since then may be on their way into a copy


class Store:
    """Several workers of one machine share it."""

    def __init__(self, folder: Path | None = None) -> None:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self._folder = (folder or cache / "mouse/cluster").resolve()
        self._contents, self._copies = self._folder / "contents", self._folder / "copies"
        for each in (self._folder, self._contents, self._copies):
            make_private(each)

    def path_of(self, digest: str) -> Path:
        return self._contents / digest

    def keep(self, contents: Iterable[bytes]) -> None:
        for content in contents:
            with tempfile.NamedTemporaryFile(dir=self._contents, delete=False) as draft:
                draft.write(content)
            os.replace(draft.name, self.path_of(digest_of(content)))

    def lacking(self, lists: Iterable[str]) -> list[str]:
        """The lists that it does not have, or else the contents that they name."""
        if missing := self._missing(lists):
            return missing
        return self._missing({e.content for e in self.entries(lists).values() if e.kind == "file"})

    def entries(self, lists: Iterable[str]) -> Mapping[str, Entry]:
        rows = (row for digest in lists for row in json.loads(self.path_of(digest).read_bytes()))
        return {path: Entry(*entry) for path, entry in rows}

    @contextmanager
    def claimed(self, project: str) -> Iterator[Path]:
        """A folder for one copy of a project, which no other job uses meanwhile."""
        for number in count():
            folder = self._copies / f"{project}-{number}"
            with _locked(folder) as is_locked:
                if is_locked:
                    folder.mkdir(exist_ok=True)
                    os.utime(folder)
                    yield folder
                    return

    def prune_if_due(self) -> None:
        stamp = self._folder / "pruned"
        if not (stamp.exists() and abs(time.time() - stamp.stat().st_mtime) < _PRUNE_INTERVAL_S):
            stamp.touch()
            limit_mb = os.environ.get(LIMIT_VARIABLE, "").strip()
            self.prune((int(limit_mb) if limit_mb.isdecimal() else _USUAL_LIMIT_MB) << 20)

    def prune(self, limit_bytes: int) -> None:
        """Removes what was used longest ago, but nothing that is in use."""
        found = []
        for path in (*self._contents.iterdir(), *self._copies.glob("*/")):
            with suppress(OSError):  # another worker has removed it
                found.append((path.stat().st_mtime, _size_of(path), path))
        total = sum(size for _, size, _ in found)
        for used_at, size, path in sorted(found):
            if total <= limit_bytes:
                break
            if path.parent == self._copies:
                with _locked(path) as is_locked:
                    if is_locked:
                        shutil.rmtree(path, ignore_errors=True)
                        total -= size
            elif used_at < time.time() - _IN_USE_S:
                path.unlink(missing_ok=True)
                total -= size

    def _missing(self, digests: Iterable[str]) -> list[str]:
        missing = []
        for digest in digests:
            try:
                os.utime(self.path_of(digest))  # so that pruning leaves it
            except FileNotFoundError:
                missing.append(digest)
        return missing


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    with open(f"{folder}.lock", "ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


def _size_of(path: Path) -> int:
    files = (f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names)
    return path.lstat().st_size + sum(os.lstat(file).st_size for file in files)
