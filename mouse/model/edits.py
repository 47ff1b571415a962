"""What a change did to a file."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

ChangeKind = Literal["added", "modified", "deleted"]


class Depth(Enum):
    LAYOUT = auto()  # comments and spacing alone
    BODIES = auto()  # only the insides of functions
    CODE = auto()  # anything else in a source file
    DATA = auto()  # a file that Mouse cannot see into


@dataclass(frozen=True, kw_only=True)
class Body:
    """One function before and after, each as source that compiles alone at its true line."""

    name: str
    old_line: int
    old_source: str
    new_source: str


@dataclass(frozen=True, kw_only=True)
class Patch:
    """What a process that has the old module loaded needs to become the new one."""

    bodies: tuple[Body, ...]
    moves: tuple[tuple[int, int], ...]  # from this old line on, code moved by so many lines


@dataclass(frozen=True, kw_only=True)
class Edit:
    path: str
    kind: ChangeKind
    depth: Depth
    functions: tuple[str, ...] = ()  # changed or added, by dotted name
    users: tuple[str, ...] = ()  # this file's functions that use a changed constant or class
    is_in_functions: bool = False  # only their decorators, signatures, docstrings and bodies
    changes_subclasses: bool = False  # one was added, removed or renamed
    keeps_types: bool = False  # those that other files can see
    is_contained: bool = False  # it left alone what all files share: imports, names and hooks
    moves_code: bool = False  # a layout edit that can change line numbers or compiler warnings
    patch: Patch | None = None
