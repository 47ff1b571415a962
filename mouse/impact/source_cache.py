"""Source files by digest, and the edit between two versions of one."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mouse.impact.languages import is_source, language_of
from mouse.model.edits import Depth, Edit
from mouse.model.sources import (
    Scan,
    Snapshot,
    SourceStore,
    attributes_part,
    content_part,
    differences,
)
from mouse.project.digests import digest_of
from mouse.project.threads import in_thread

MAX_SOURCE_BYTES = 5 * 1024 * 1024
# Past this many files, nobody is typing: parsing each twice would only delay a wide run.
MAX_COMPARED_FILES = 200
MAX_INLINE_BYTES = 100 * 1024  # a larger file is parsed in a thread, where the caller can wait
SLICE_S = 0.01  # how long to parse small files before other tasks get a turn

Scanned = tuple[str, Scan]  # with the digest of the version that was read


class _Versions(NamedTuple):
    path: str
    old_digest: str
    new_digest: str


class _Parsed(NamedTuple):
    digest: str
    content: bytes
    outline: str
    scan: Scan


def read_source(file: Path) -> bytes | None:
    """None if it is gone, or too large to be treated as source."""
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_SOURCE_BYTES + 1)
    except OSError:
        return None
    return content if len(content) <= MAX_SOURCE_BYTES else None


class SourceCache:
    def __init__(self, root: Path, cache: SourceStore) -> None:
        self.root = root
        self.cache = cache
        self._edits: OrderedDict[_Versions, Edit] = OrderedDict()  # the latest used is last

    def read(self, path: str) -> bytes | None:
        """A source file as it is on disk; None for one that is gone, too large, or no source."""
        return self.read_any(path) if language_of(path) else None

    def read_any(self, path: str) -> bytes | None:
        """The same, also in a language that Mouse does not parse."""
        return read_source(self.root / path) if is_source(path) else None

    def keep(self, path: str) -> tuple[str, bytes] | None:
        """Store the file, so that a later version can be compared with it."""
        content = self.read_any(path)
        if content is None:
            return None
        digest = digest_of(content)
        self.cache.keep(digest, content)
        return digest, content

    def keep_version(self, path: str, content: bytes) -> None:
        if is_source(path) and len(content) <= MAX_SOURCE_BYTES:
            self.cache.keep(digest_of(content), content)

    def version(self, digest: str) -> bytes | None:
        """An earlier content, if it was kept."""
        return self.cache.content(content_part(digest))

    def digest_on_disk(self, path: str) -> str | None:
        content = self.read(path)
        return None if content is None else digest_of(content)

    def is_large(self, path: str) -> bool:
        try:
            return (self.root / path).stat().st_size > MAX_INLINE_BYTES
        except OSError:
            return False

    def scan(self, path: str, digest: str) -> Scanned:
        """Scan and store the file as it is on disk, where `digest` is expected."""
        return self._keep_scan(path, digest, self._parse(path))

    async def scan_in_thread(self, path: str, digest: str) -> Scanned:
        return self._keep_scan(path, digest, await in_thread(self._parse, path))

    def edits(self, old: Snapshot, new: Snapshot, paths: list[str] | None = None) -> list[Edit]:
        """`paths` are the differences, where the caller has them already."""
        paths = differences(old, new) if paths is None else paths
        compared = {each.path: self._modified(each) for each in _comparable(old, new, paths)}
        return [compared.get(path) or unseen_edit(path, old, new) for path in paths]

    async def compare_ahead(self, old: Snapshot, new: Snapshot, paths: list[str]) -> None:
        """Do the parsing for `edits` while other tasks go on. One small file needs no waiting."""
        compared: list[_Versions] = []
        deadline = time.monotonic() + SLICE_S
        while (wanted := _comparable(old, new, paths)) != compared:  # `new` may change meanwhile
            for position, versions in enumerate(wanted):
                if position and time.monotonic() > deadline:
                    await asyncio.sleep(0)
                    deadline = time.monotonic() + SLICE_S
                edit = self._edits.get(versions)
                if edit is None:
                    size, compare = self._comparison(versions)
                    edit = await in_thread(compare) if size > MAX_INLINE_BYTES else compare()
                self._remember(versions, edit)
            compared = wanted

    def edit_from(self, path: str, old: bytes, new_digest: str) -> Edit:
        """The edit from a version that Mouse never saw, such as git's."""
        self.keep_version(path, old)
        return self._modified(_Versions(path, digest_of(old), new_digest))

    def _parse(self, path: str) -> _Parsed | None:
        """Safe in any thread: it leaves the store alone."""
        content, language = self.read(path), language_of(path)
        if content is None or language is None:
            return None
        outline = language.outline(content)
        return _Parsed(digest_of(content), content, outline, language.scan(path, content))

    def _keep_scan(self, path: str, digest: str, parsed: _Parsed | None) -> Scanned:
        if parsed is None:  # too large to parse
            return digest, Scan(imports=[], imports_anything=True)
        digest = digest if content_part(digest) == parsed.digest else parsed.digest
        self.cache.keep(parsed.digest, parsed.content, parsed.outline)
        self.cache.keep_scan(path, digest, parsed.scan)
        return digest, parsed.scan

    def _modified(self, versions: _Versions) -> Edit:
        edit = self._edits.get(versions)
        if edit is None:
            _, compare = self._comparison(versions)
            edit = compare()
        self._remember(versions, edit)
        return edit

    def _remember(self, versions: _Versions, edit: Edit) -> None:
        self._edits[versions] = edit
        self._edits.move_to_end(versions)
        if len(self._edits) > MAX_COMPARED_FILES:
            self._edits.popitem(last=False)

    def _comparison(self, versions: _Versions) -> tuple[int, Callable[[], Edit]]:
        """How many bytes there are to parse, and a function that is safe in any thread."""
        path, old_digest, new_digest = versions
        language, new = language_of(path), self.read(path)
        if language is None or new is None:
            return 0, lambda: Edit(path=path, kind="modified", depth=Depth.DATA)
        old = self.cache.content(old_digest)
        is_outdated = digest_of(new) != content_part(new_digest)  # it was saved again since
        if old is None or is_outdated or attributes_part(old_digest) != attributes_part(new_digest):
            return 0, lambda: Edit(path=path, kind="modified", depth=Depth.CODE)
        outline = self.cache.outline(old_digest)
        size = max(len(old), len(new))
        return size, lambda: language.compare(path, old, outline or language.outline(old), new)


def _comparable(old: Snapshot, new: Snapshot, paths: list[str]) -> list[_Versions]:
    if len(paths) > MAX_COMPARED_FILES:
        return []
    return [_Versions(path, old[path], new[path]) for path in paths if path in old and path in new]


def unseen_edit(path: str, old: Snapshot, new: Snapshot) -> Edit:
    """An edit of which only the file is known."""
    return Edit(
        path=path,
        kind="deleted" if path not in new else "modified" if path in old else "added",
        depth=Depth.CODE if language_of(path) else Depth.DATA,
    )
