"""What passes between Mouse and a worker. Both ends are the same version of Mouse."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from mouse.model.history import Facts
from mouse.model.outcomes import Outcome, RunResult, Target
from mouse.model.suite import Suite
from mouse.project.digests import digest_of

# A worker stops a job that it has not been asked about for this long, since its Mouse has gone.
LEASE_S = 20.0


class ClusterError(Exception):
    """Why a worker, or the whole cluster, cannot be used. The tests then run elsewhere."""


class Entry(NamedTuple):
    """One path of a project."""

    kind: Literal["file", "link", "folder"]
    content: str = ""  # a file's digest, or a link's target
    mode: int = 0o644


@dataclass(frozen=True, kw_only=True)
class Project:
    """All that a worker needs to run one suite."""

    name: str  # the same for each run from one checkout
    root: str  # on the user's machine
    lists: tuple[str, ...]  # the digests of the lists of its entries
    suite: Suite
    variables: Mapping[str, str] = field(repr=False)
    python: str | None
    setup_command: str | None
    facts: Facts  # of the user's toolchain and packages


class Event(NamedTuple):
    kind: Literal["started", "failed", "finished"]
    about: Target | Outcome


class Finished(NamedTuple):
    result: RunResult
    events: list[Event]  # that were not yet fetched
    outside: dict[str, str]  # the digests of the sources that it loaded from outside the project
    own_files: dict[str, str]  # those of the files that it used, and that its copy has unsent
    artifacts: dict[str, bytes]  # by path within the job's folder for them


@cache
def version_of_mouse() -> str:
    """Of its code, since checkouts of different commits share a version number."""
    package = Path(__file__).parents[1]
    files = (f for f in sorted(package.rglob("*.*")) if f.is_file() and f.suffix != ".pyc")
    return digest_of(b"".join(file.read_bytes() for file in files))
