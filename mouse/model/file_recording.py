"""Which functions each test file executed, where every test file loads its modules afresh."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mouse.model.outcomes import Usage
from mouse.model.records import Record

# A function by its place: (2, 0) is the first function within the module's third. An edit inside
# one function leaves the places of all those outside it as they were.
Place = tuple[int, ...]


class Stretch(NamedTuple):
    """Source that belongs to a function which was not called, in byte offsets."""

    first: int
    last: int
    next_used: int


class Script(NamedTuple):
    """One evaluation of a module, as the probe saw it."""

    module: str
    compiler: str
    code: bytes | None  # as compiled; None if nothing is known of it
    unused: tuple[Stretch, ...]


@dataclass(kw_only=True)
class FileLog:
    """What the probe wrote about one test file."""

    scripts: list[Script] = field(default_factory=list)
    is_followed: bool = False
    checks_types: bool = False
    doubt: str | None = None


class Load(NamedTuple):
    """What one evaluation of a module did not depend on."""

    outline: str  # a digest of its compiler, and of its compiled code outside functions
    unused: frozenset[Place]  # with every function inside them

    def ignores(self, place: Place) -> bool:
        return any(place[: depth + 1] in self.unused for depth in range(len(place)))


@dataclass(frozen=True, kw_only=True)
class RecordedFile:
    usage: Usage
    records: list[Record] = field(default_factory=list)
    loads: dict[str, frozenset[Load]] = field(default_factory=dict)  # by module
    checks_types: bool = False
    doubt: str | None = None  # why its results may not be reused


@dataclass(frozen=True, kw_only=True)
class FileRecording:
    """A suite's test files on one tree."""

    revision: int
    environment: str
    session: Usage = field(default_factory=Usage)
    files: dict[str, RecordedFile] = field(default_factory=dict)
