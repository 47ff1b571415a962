"""Where shared entries are kept: a folder, or any file system that fsspec has."""

import os
import re
import secrets
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from mouse.model.errors import MouseError
from mouse.project.extras import how_to_install

LIFETIME_S = 7 * 24 * 3600
MAX_BYTES = 512 * 1024 * 1024
_KEPT_FOR_A_KEY = 8
# A key, a tree, and when it was written. Nothing else in the folder is ever removed.
_NAME = re.compile(r"([0-9a-f]{32})-([0-9a-f]{16})-(\d{13})\.mouse(\.[0-9a-f]+\.partial)?")
_LONGEST_WRITE_S = 3600


class Listed(NamedTuple):
    written_at: float
    name: str
    key: str
    tree: str
    size: int
    is_partial: bool


class _Files(Protocol):
    def sizes(self) -> dict[str, int]: ...

    def read(self, name: str) -> bytes: ...

    def write(self, name: str, draft: str, data: bytes) -> None: ...

    def remove(self, name: str) -> None: ...


class ResultsCache:
    """Its methods wait for the file system, and raise whatever that does."""

    def __init__(self, location: str, *, is_writable: bool = True, scope: str = "") -> None:
        """`scope` keeps apart those that use one location, and must not share."""
        self.location = location
        self.is_writable = is_writable
        self.scope = scope
        self._files: _Files = _Remote(location) if is_a_url(location) else _Folder(Path(location))

    def entries(self, key: str) -> list[Listed]:
        """The latest first."""
        now = time.time()
        found = (each for each in self._listed() if each.key == key and not each.is_partial)
        return [e for e in found if now - e.written_at < LIFETIME_S and e.size <= MAX_BYTES]

    def read(self, entry: Listed) -> bytes | None:
        """None if another process has pruned it meanwhile."""
        try:
            return self._files.read(entry.name)
        except FileNotFoundError:
            return None

    def add(self, key: str, tree: str, data: bytes) -> None:
        """It replaces the same tree's entry."""
        name = f"{key}-{tree}-{int(time.time() * 1000):013}.mouse"
        self._files.write(name, f"{name}.{secrets.token_hex(4)}.partial", data)
        for each in list(self._surplus()):
            with suppress(FileNotFoundError):
                self._files.remove(each.name)

    def remove(self, key: str) -> None:
        for each in self.entries(key):
            with suppress(FileNotFoundError):
                self._files.remove(each.name)

    def _surplus(self) -> Iterator[Listed]:
        now, total, counts, trees = time.time(), 0, Counter[str](), set()
        for each in self._listed():
            if each.is_partial:
                is_kept = now - each.written_at < _LONGEST_WRITE_S
            else:
                is_kept = (each.key, each.tree) not in trees and counts[each.key] < _KEPT_FOR_A_KEY
                is_kept &= now - each.written_at < LIFETIME_S and total + each.size <= MAX_BYTES
                trees.add((each.key, each.tree))
                counts[each.key] += is_kept
                total += each.size * is_kept
            if not is_kept:
                yield each

    def _listed(self) -> list[Listed]:
        try:
            sizes = self._files.sizes()
        except FileNotFoundError:
            return []
        matches = filter(None, map(_NAME.fullmatch, sizes))
        found = (
            Listed(int(m[3]) / 1000, m[0], m[1], m[2], sizes[m[0]], bool(m[4])) for m in matches
        )
        return sorted(found, reverse=True)


def is_a_url(location: str) -> bool:
    return "://" in location or "::" in location


class _Folder:
    def __init__(self, path: Path) -> None:
        self._path = path / "mouse-results"

    def sizes(self) -> dict[str, int]:
        found = {}
        for name in os.listdir(self._path):
            with suppress(FileNotFoundError):
                found[name] = (self._path / name).stat().st_size
        return found

    def read(self, name: str) -> bytes:
        return (self._path / name).read_bytes()

    def write(self, name: str, draft: str, data: bytes) -> None:
        self._path.mkdir(parents=True, exist_ok=True)
        if not (ignored := self._path / ".gitignore").exists():  # it may be inside the project
            ignored.write_text("*\n")
        try:
            (self._path / draft).write_bytes(data)
            (self._path / draft).replace(self._path / name)
        finally:
            (self._path / draft).unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        (self._path / name).unlink()


class _Remote:
    def __init__(self, url: str) -> None:
        self._url = f"{url.rstrip('/')}/mouse-results"

    def sizes(self) -> dict[str, int]:
        system, folder = self._open()
        entries = system.ls(folder, detail=True)
        return {each["name"].rpartition("/")[2]: each["size"] or 0 for each in entries}

    def read(self, name: str) -> bytes:
        system, folder = self._open()
        return bytes(system.cat_file(f"{folder}/{name}"))

    def write(self, name: str, draft: str, data: bytes) -> None:
        system, folder = self._open()
        if not system.async_impl:  # an object store has no folders, and would make a bucket
            system.makedirs(folder, exist_ok=True)
        system.pipe_file(f"{folder}/{draft}", data)
        system.mv(f"{folder}/{draft}", f"{folder}/{name}")

    def remove(self, name: str) -> None:
        system, folder = self._open()
        system.rm_file(f"{folder}/{name}")

    def _open(self) -> tuple[Any, str]:
        try:
            from fsspec.core import url_to_fs
        except ImportError:
            raise MouseError(
                "a URL needs the extra `cache`", hint=how_to_install("cache")
            ) from None
        system, folder = url_to_fs(self._url)
        system.invalidate_cache()
        return system, folder
