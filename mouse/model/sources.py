"""What is kept of a source file, and of the tree at one moment."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

Snapshot = Mapping[str, str]  # path to digest


class Scan(NamedTuple):
    imports: list[str]  # as the language's resolver takes them
    imports_anything: bool = False  # by a name that it computes
    has_global_hooks: bool = False  # it can change how any test runs
    has_subclasses: bool = False
    test_count: int = 0  # a guess, for estimates before the first run
    tests_itself: bool = False  # a module with tests inside it, as Vitest allows


class Span(NamedTuple):
    """A function's lines."""

    name: str
    first: int
    last: int


class SourceCache(Protocol):
    """Past and present source files, by digest."""

    def content(self, digest: str) -> bytes | None: ...

    def outline(self, digest: str) -> str | None: ...

    def scans(self) -> dict[str, tuple[str, Scan]]:
        """The latest scan of each path, with the digest that it is of."""

    def keep(self, digest: str, content: bytes, outline: str | None = None) -> None: ...

    def keep_scan(self, path: str, digest: str, scan: Scan) -> None: ...


def differences(old: Snapshot, new: Snapshot) -> list[str]:
    return sorted({path for path, _ in old.items() ^ new.items()})
