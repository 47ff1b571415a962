"""What the graph needs from each language."""

from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, Protocol

from mouse.model.edits import Edit
from mouse.model.sources import Scan, Snapshot, Span


class Tie(IntEnum):
    """How surely loading one file loads another."""

    TYPES = 0  # never, though a type checker reads it
    POSSIBLE = 1
    CERTAIN = 2


class Links(NamedTuple):
    """Where one file's imports lead."""

    names: Collection[str]  # which files provide, or would if they existed
    weak: Mapping[str, Tie] = MappingProxyType({})  # those of them that are not certain
    replaced: Collection[str] = ()  # by mocks, for whoever loads this file
    imports_anything: bool = False
    unresolved: str = ""  # the imports that make it so, as they are written


class Resolver(Protocol):
    """Reads scans in the light of one project's files and settings."""

    def links(self, path: str, scan: Scan) -> Links: ...

    def follow(
        self, changed: Collection[str], come_or_gone: Collection[str]
    ) -> Iterable[str] | None:
        """Its files have changed in place. Returns the names whose importers need new links.

        None stands for all names.
        """

    def checks_types(self, path: str) -> bool:
        """Whether a type error can fail this test file."""


class Language(Protocol):
    name: str
    suffixes: tuple[str, ...]

    def scan(self, path: str, content: bytes) -> Scan: ...

    def resolver(self, root: Path, files: Snapshot) -> Resolver: ...

    def outline(self, content: bytes) -> str:
        """Whatever makes `compare` quick when this content is the old side."""

    def spans(self, path: str, content: bytes) -> list[Span]: ...

    def provides(self, path: str, files: Snapshot) -> Iterable[str]:
        """The names by which other files can import this one, which may be data."""

    def renames_others(self, path: str) -> bool:
        """Whether adding or deleting this file changes what other files provide."""

    def compare(self, path: str, old: bytes, old_outline: str, new: bytes) -> Edit: ...
