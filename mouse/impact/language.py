"""What selection needs from each language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from enum import IntEnum
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, Protocol

from mouse.impact.bodies import Body, BodyEdit, NotInBodiesError
from mouse.impact.chains import Routes
from mouse.model.edits import Edit
from mouse.model.impact import Impact
from mouse.model.jobs import Selection
from mouse.model.recording import Recording
from mouse.model.sources import Scan, Snapshot, Span
from mouse.model.suite_index import SuiteIndex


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


class Definition(NamedTuple):
    line: int
    is_a_group: bool = False  # such as a class, or a `describe`
    is_exact: bool = True  # False if the test may be there, as one with a computed title may


Finder = Callable[[list[str]], Definition | None]  # from the names in a test's id


class Resolver(ABC):
    """Reads scans in the light of one project's files and settings."""

    @abstractmethod
    def links(self, path: str, scan: Scan) -> Links: ...

    def follow(
        self, changed: Collection[str], come_or_gone: Collection[str]
    ) -> Iterable[str] | None:
        """Its files have changed in place. Returns the names whose importers need new links.

        None stands for all names.
        """
        return ()

    def checks_types(self, path: str) -> bool:
        """Whether a type error can fail this test file."""
        return False


class Graph(Protocol):
    """What a language's own selection may ask of the import graph."""

    scans: dict[str, Scan]

    def dependencies(self, paths: Iterable[str]) -> Routes: ...


class Language(ABC):
    """A language overrides only the rules that it has."""

    name: str
    suffixes: tuple[str, ...]
    runs_isolated = False  # it has runners whose test files each load their modules afresh
    names_modules_by_path = False  # so that `files_of_module` can tell

    @abstractmethod
    def scan(self, path: str, content: bytes) -> Scan:
        """Like `outline` and `compare`, it may be called in any thread."""

    @abstractmethod
    def resolver(self, root: Path, files: Snapshot) -> Resolver: ...

    @abstractmethod
    def spans(self, path: str, content: bytes) -> list[Span]: ...

    @abstractmethod
    def provides(self, path: str, files: Snapshot) -> Iterable[str]:
        """The names by which other files can import this one, which may be data."""

    @abstractmethod
    def compare(self, path: str, old: bytes, old_outline: str, new: bytes) -> Edit: ...

    def outline(self, content: bytes) -> str:
        """Whatever makes `compare` quick when this content is the old side."""
        return ""

    def renames_others(self, path: str) -> bool:
        """Whether adding or deleting this file changes what other files provide."""
        return False

    def reach(self, edits: list[Edit], graph: Graph, index: SuiteIndex) -> Selection | None:
        """What edits to sources reach in a suite with tests in this language.

        None if following imports is enough.
        """
        return None

    def impact(
        self,
        edits: list[Edit],
        recording: Recording,
        index: SuiteIndex,
        old_sources: Mapping[str, bytes | None],
        read: Callable[[str], bytes | None],
    ) -> Impact:
        """On a suite of this language whose inputs are recorded. Safe in a thread."""
        return Impact(by_imports=dict.fromkeys(edits, "its edits are not compared by definition"))

    def bodies(self, path: str, content: bytes) -> Body | None:
        """Like the next two, for isolated test files that are selected by function."""
        return None

    def body_edit(self, path: str, old: bytes, new: bytes) -> BodyEdit:
        raise NotInBodiesError(f"the functions of {path} are not compared")

    def compiled_outline(self, code: bytes) -> bytes | None:
        """What compiled code has outside its functions, such as the imports that were kept."""
        return None

    def is_manifest(self, path: str) -> bool:
        """Whether the file says how modules are found and compiled, in any package."""
        return False

    def is_mock(self, path: str) -> bool:
        """Whether the file may replace a module merely by being there."""
        return False

    def is_hook(self, function: str) -> bool:
        """Whether this function of a set-up file acts on tests outside the file's folder."""
        return False

    def test_defined_by(self, path: str, function: str) -> str | None:
        """The id of the test that this function of a test file is, if it is one."""
        return None

    def finder_of_tests(self, path: str, content: bytes) -> Finder | None:
        """None leaves it to a search of the file's text."""
        return None

    def owner_of_snapshot(self, path: str) -> str | None:
        """The test file whose snapshots this file holds, if it is named like such a file."""
        return None

    def files_of_module(self, name: str, paths: list[str], files: Snapshot) -> list[str]:
        """Those of `paths` that make up a top-level module."""
        return []
