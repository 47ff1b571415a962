"""How a set-up is described."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Replace(NamedTuple):
    old: str
    new: str


class Mode(NamedTuple):
    bits: int


class Shell(NamedTuple):
    """For what the other changes cannot say, such as `git add -f`. Its path is only a label."""

    command: str


# Text is dedented, and made executable if it starts with `#!`. A path that ends in `/` is an empty
# folder. None deletes a file or a folder.
Changes = Mapping[str, str | Replace | Mode | Shell | None]


class Variables(NamedTuple):
    shared: Mapping[str, str] = {}
    activated: Mapping[str, str] = {}  # only for the project's own command


@dataclass(frozen=True)
class Step:
    changes: Changes
    passes: bool  # what the project's own command must do, or the set-up proves nothing
    needs_full: bool = (
        False  # a coverage threshold, lint step or post-script: `wait --full` shows it
    )


@dataclass(frozen=True, kw_only=True)
class Setup:
    name: str
    runner: str
    command: str  # the project's own, for a shell at its root
    toolchain: Callable[[Path], Variables]  # links packages into a new copy of the project
    steps: Sequence[Step]  # the first makes the project, which is then committed to git
    writes: Sequence[str] = ()  # files and folders that its own build or tests may make
    not_checked: Sequence[str] = ()  # each is a part of some `what` in the last `mouse wait`
    variables: Mapping[str, str] = field(default_factory=dict)
    in_ci: bool = False
