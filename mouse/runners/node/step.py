"""One program that a command starts, and where in the scripts it is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from mouse.runners.node.invocation import Invocation
from mouse.runners.node.shell import Word, value_of


class Line(NamedTuple):
    """A command line that a shell is given."""

    script: str  # empty for the suite's own command
    text: str


class Place(NamedTuple):
    line: Line
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Step:
    program: str = ""
    words: tuple[Word, ...] = ()  # those after it
    text: str = ""  # as it is written
    invocation: Invocation | None = None
    places: tuple[Place, ...] = ()  # that lead to it, outermost first
    line: Line | None = None  # the one that holds its words, if that can be changed
    folder: str | None = "."  # from the command's; None in packages that Mouse cannot name
    scripts: tuple[str, ...] = ()  # the names of those that lead to it
    outputs: tuple[str, ...] = ()
    piped_to: str = ""  # the rest of its pipeline
    is_post: bool = False
    is_concurrent: bool = False
    may_be_ignored: bool = False  # the command can pass although this fails
    wrapper: tuple[str, ...] = ()
    wrapper_place: Place | None = None  # of its options
    loaders: tuple[str, ...] = ()
    assignments: Mapping[str, str] = field(default_factory=dict)

    @property
    def arguments(self) -> list[str]:
        return [value_of(word.text) for word in self.words]
