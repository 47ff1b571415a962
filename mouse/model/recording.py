"""What each test function used, and the state that it left for later tests.

An input has one of these forms:

    path::name    a function that ran         name:word     a name that was looked up or evaluated
    read:path     a file read or looked for   reflect:path  a module whose names were listed
    list:path     a folder that was listed    spawn         an untraced process ran
    load:path     a module that was imported  network       a connection was made
    command:x     a digest of such a process's command line, folder and variables; `?` if unknown
    env:NAME      a variable that was read, or a glob; `*` for all names, `**` for native code
    service:x     where a connection went       program:x     what such a process ran
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mouse.model.outcomes import Usage
from mouse.model.records import Record

START_UP = ""  # the segment of all that runs once: settings, conftest.py files and imports
SPAWN = "spawn"
UNKNOWN = "?"  # a value that could not be compared
ABSENT = "-"
CACHED = "cached"  # how a cache's entry changes
_FILE = "the file "  # how the name of such a holder begins


class Write(NamedTuple):
    """One thing that a segment left changed. The values are digests."""

    holder: str  # a variable, a setting or a file
    place: str  # within it
    value: str
    how: str  # what stays the same wherever the change is made, such as `+1`
    step: str  # the shared fixture that made it, if one did

    @property
    def is_a_count(self) -> bool:
        return self.how.startswith("+")

    @property
    def is_appended_to_a_file(self) -> bool:
        return self.how.startswith("append") and self.holder.startswith(_FILE)

    @property
    def is_cumulative(self) -> bool:
        """Whether it adds to what was there, as to a counter or a list."""
        return self.how != ABSENT and self.how.startswith(("+", "-", "append"))


class Holder(NamedTuple):
    """Who can read a piece of state."""

    names: frozenset[str] = frozenset()  # that code must mention, or inputs that it must have
    file: str = ""  # the only test file that can reach it, if there is one
    is_global: bool = False  # libraries read it without being asked by name
    is_internal: bool = False  # it changed only within objects of an installed package's classes

    def __or__(self, other: "Holder") -> "Holder":
        file = self.file if self.file == other.file else ""
        is_global, is_internal = (
            self.is_global or other.is_global,
            self.is_internal and other.is_internal,
        )
        return Holder(self.names | other.names, file, is_global, is_internal)


class Module(NamedTuple):
    names: frozenset[str] = frozenset()  # mentioned outside its functions' bodies
    plain_classes: frozenset[str] = frozenset()  # its names for classes that enter no registry
    libraries: frozenset[str] = frozenset()  # its names for libraries and their functions


class Segment(NamedTuple):
    """The start-up, the import of a test file, or a test function with all its parameters."""

    inputs: tuple[str, ...] = ()
    writes: tuple[Write, ...] = ()
    failed: int = 0
    skipped: int = 0

    def followed_by(self, later: "Segment") -> "Segment":
        return Segment(
            tuple({*self.inputs, *later.inputs}),
            self.writes + later.writes,
            self.failed + later.failed,
            self.skipped + later.skipped,
        )


@dataclass(kw_only=True)
class Log:
    """What the probe wrote in one run."""

    segments: dict[str, Segment] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)  # every function of the collected files
    mentions: dict[str, frozenset[str]] = field(default_factory=dict)  # by function
    modules: dict[str, Module] = field(default_factory=dict)
    holders: dict[str, Holder] = field(default_factory=dict)
    state_ms: float = 0  # spent on following state
    refusal: str | None = None  # why it cannot be relied on


class Adopted(NamedTuple):
    """How a recording that another checkout has made differs from one of this one's."""

    then: dict[str, str | None]  # the files that were otherwise on its tree
    doubts: dict[str, str]  # the segments whose results do not hold here, and why
    unsafe: list[str]  # those among them that depend on what cannot be compared
    stable_spawners: list[str]  # they start only programs that the user has listed as stable


@dataclass(kw_only=True)
class Recording:
    """A suite's inputs on one tree. Make a new one rather than change it."""

    revision: int
    environment: str
    order: list[str] = field(default_factory=list)  # of test functions
    in_order: dict[str, Segment] = field(default_factory=dict)
    alone: dict[str, Segment] = field(default_factory=dict)
    mentions: dict[str, frozenset[str]] = field(default_factory=dict)
    modules: dict[str, Module] = field(default_factory=dict)
    holders: dict[str, Holder] = field(default_factory=dict)
    results: dict[str, list[Record]] = field(default_factory=dict)  # by function, or skipped file
    usage: dict[str, Usage] = field(default_factory=dict)
    is_shuffled: bool = False  # any test may come before any other
    state_ms: float = 0  # that following state adds to each test function
    has_run_in_order: bool = False
    refusal: str | None = None
    made_at: float = 0  # when the oldest of its results was obtained
    adopted: Adopted | None = None  # until what differs has been recorded here

    @cached_property
    def position(self) -> dict[str, int]:
        return {function: place for place, function in enumerate(self.order)}

    @cached_property
    def by_file(self) -> dict[str, list[str]]:
        functions: dict[str, list[str]] = {name: [] for name in self.in_order if is_a_file(name)}
        for function in self.position:
            functions.setdefault(file_of(function), []).append(function)
        return functions

    @cached_property
    def not_run_alone(self) -> list[str]:
        return [function for function in self.position if function not in self.alone]

    @cached_property
    def unsure(self) -> frozenset[str]:
        """The tests that failed, or that end otherwise alone: they may have more inputs."""
        return frozenset(
            name
            for name in self.position
            if (ordered := self.in_order.get(name)) is None
            or ordered.failed
            or self.alone.get(name, ordered)[2:] != ordered[2:]
        )

    def inputs_of(self, name: str) -> Iterator[str]:
        for segments in (self.in_order, self.alone):
            yield from segments[name].inputs if name in segments else ()

    def using(self, inputs: Iterable[str]) -> dict[str, str]:
        """The segments that have any of these inputs, each with one that it has."""
        wanted = set(inputs)
        return {
            name: min(wanted.intersection(segment.inputs))
            for segments in (self.alone, self.in_order)
            for name, segment in segments.items()
            if not wanted.isdisjoint(segment.inputs)
        }

    def mentioning(self, names: Iterable[str]) -> set[str]:
        """The inputs by which code can come to these names."""
        wanted = set(names)
        functions = {f for f, found in self.mentions.items() if not wanted.isdisjoint(found)}
        return functions | {f"name:{name}" for name in wanted}


def words_of(words: Iterable[str]) -> frozenset[str]:
    return frozenset(map(sys.intern, words))


def file_of(segment: str) -> str:
    return segment.partition("::")[0]


def is_a_file(segment: str) -> bool:
    return segment != START_UP and "::" not in segment


def is_a_project_file(holder: str) -> bool:
    return holder.startswith(_FILE) and not holder.removeprefix(_FILE).startswith(("/", "<"))


def function_of(key: str) -> str:
    """A file that could not be collected stands for itself."""
    function, mark, place = key.rpartition("#")
    is_numbered = mark and place.isdigit() and not function.endswith(" ")  # not unittest's ` #2`
    return function if is_numbered and "::" in key else key


def own_name(function: str) -> str:
    return function.rpartition("::")[2].rpartition(".")[2]
