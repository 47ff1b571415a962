"""Source files by digest, and the edit between two versions of one."""

from functools import lru_cache
from pathlib import Path

from mouse.impact.languages import language_of
from mouse.model.edits import Depth, Edit
from mouse.model.sources import Snapshot, SourceStore, attributes_part, content_part, differences
from mouse.project.digests import digest_of

MAX_SOURCE_BYTES = 5 * 1024 * 1024
# Past this many files, nobody is typing: parsing each twice would only delay a wide run.
MAX_COMPARED_FILES = 200


class SourceCache:
    def __init__(self, root: Path, cache: SourceStore) -> None:
        self.root = root
        self.cache = cache
        self._modified = lru_cache(maxsize=MAX_COMPARED_FILES)(self._compare)

    def read(self, path: str) -> bytes | None:
        """A source file as it is on disk; None for one that is gone, too large, or no source."""
        if not language_of(path):
            return None
        try:
            with (self.root / path).open("rb") as stream:
                content = stream.read(MAX_SOURCE_BYTES + 1)
        except OSError:
            return None
        return content if len(content) <= MAX_SOURCE_BYTES else None

    def keep(self, path: str, *, outlined: bool = False) -> tuple[str, bytes] | None:
        """Store the file, so that a later version can be compared with it."""
        content, language = self.read(path), language_of(path)
        if content is None or language is None:
            return None
        digest = digest_of(content)
        self.cache.keep(digest, content, language.outline(content) if outlined else None)
        return digest, content

    def keep_version(self, path: str, content: bytes) -> None:
        if language_of(path) and len(content) <= MAX_SOURCE_BYTES:
            self.cache.keep(digest_of(content), content)

    def edits(self, old: Snapshot, new: Snapshot, paths: list[str] | None = None) -> list[Edit]:
        """`paths` are the differences, where the caller has them already."""
        paths = differences(old, new) if paths is None else paths
        edits = []
        for path in paths:
            if path not in old or path not in new or len(paths) > MAX_COMPARED_FILES:
                edits.append(unseen_edit(path, old, new))
            else:
                edits.append(self._modified(path, old[path], new[path]))
        return edits

    def edit_from(self, path: str, old: bytes, new_digest: str) -> Edit:
        """The edit from a version that Mouse never saw, such as git's."""
        self.keep_version(path, old)
        return self._modified(path, digest_of(old), new_digest)

    def _compare(self, path: str, old_digest: str, new_digest: str) -> Edit:
        language, new = language_of(path), self.read(path)
        if language is None or new is None:
            return Edit(path=path, kind="modified", depth=Depth.DATA)
        old = self.cache.content(old_digest)
        is_outdated = digest_of(new) != content_part(new_digest)  # it was saved again since
        if old is None or is_outdated or attributes_part(old_digest) != attributes_part(new_digest):
            return Edit(path=path, kind="modified", depth=Depth.CODE)
        outline = self.cache.outline(old_digest) or language.outline(old)
        return language.compare(path, old, outline, new)


def unseen_edit(path: str, old: Snapshot, new: Snapshot) -> Edit:
    """An edit of which only the file is known."""
    return Edit(
        path=path,
        kind="deleted" if path not in new else "modified" if path in old else "added",
        depth=Depth.CODE if language_of(path) else Depth.DATA,
    )
