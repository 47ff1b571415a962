"""What the graph needs from each language."""

from collections.abc import Iterable
from typing import Protocol

from mouse.model.edits import Edit
from mouse.model.sources import Scan, Snapshot, Span


class Language(Protocol):
    name: str
    suffixes: tuple[str, ...]

    def scan(self, path: str, content: bytes) -> Scan: ...

    def outline(self, content: bytes) -> str:
        """Whatever makes `compare` quick when this content is the old side."""

    def spans(self, content: bytes) -> list[Span]: ...

    def provides(self, path: str, files: Snapshot) -> Iterable[str]:
        """The names by which other files can import this one."""

    def renames_others(self, path: str) -> bool:
        """Whether adding or deleting this file changes what other files provide."""

    def compare(self, path: str, old: bytes, old_outline: str, new: bytes) -> Edit: ...
