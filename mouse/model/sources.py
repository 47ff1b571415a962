"""What is kept of a source file, and of the tree at one moment."""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

# Path to digest. Besides files it has `name/` for a folder that is empty, is a link or was looked
# for by a test, and `name/*` for the ignored entries of a folder that a test lists.
Snapshot = Mapping[str, str]

LISTING = "*"
EMPTY_FOLDER = "empty"  # as a digest


class Scan(NamedTuple):
    imports: list[str]  # as the language's resolver takes them
    imports_anything: bool = False  # by a name that it computes
    has_global_hooks: bool = False  # it can change how any test runs
    has_subclasses: bool = False
    test_count: int = 0  # a guess, for estimates before the first run
    tests_itself: bool = False  # a module with tests inside it


class Span(NamedTuple):
    """A function's lines."""

    name: str
    first: int
    last: int


class SourceStore(Protocol):
    """Past and present source files, by digest."""

    def batch(self) -> AbstractContextManager[object]:
        """One transaction."""

    def content(self, digest: str) -> bytes | None: ...

    def outline(self, digest: str) -> str | None: ...

    def scans(self) -> dict[str, tuple[str, Scan]]:
        """The latest scan of each path, with the digest that it is of."""

    def keep(self, digest: str, content: bytes, outline: str | None = None) -> None: ...

    def keep_scan(self, path: str, digest: str, scan: Scan) -> None: ...


def differences(old: Snapshot, new: Snapshot) -> list[str]:
    return without_implied({path for path, _ in old.items() ^ new.items()}, old, new)


def without_implied(changed: Collection[str], old: Snapshot, new: Snapshot) -> list[str]:
    """Sorted. A folder's gaining its first file, or losing its last, is no change of its own."""
    paths = sorted(changed)
    return [
        path
        for path, following in zip(paths, [*paths[1:], ""], strict=False)
        if not (
            following.startswith(path) and {old.get(path), new.get(path)} == {EMPTY_FOLDER, None}
        )
    ]


def is_listing(path: str) -> bool:
    return path == LISTING or path.endswith(f"/{LISTING}")


def is_file(path: str) -> bool:
    """For a path of a snapshot."""
    return not (path.endswith("/") or is_listing(path))


def content_part(digest: str) -> str:
    return digest.partition("+")[0]


def attributes_part(digest: str) -> str:
    """A file's mode, where it is not the usual one, and a link's target."""
    return digest.partition("+")[2]
