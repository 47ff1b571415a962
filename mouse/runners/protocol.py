"""What the engine needs from a runner."""

import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from mouse.model.coverage import Measurement
from mouse.model.edits import ChangeKind, Edit
from mouse.model.foreground import ForegroundJob, Process
from mouse.model.history import Facts
from mouse.model.installer import PIP, Installer
from mouse.model.jobs import Job
from mouse.model.outcomes import Outcome, RunResult, Target
from mouse.model.sharing import Toolchain
from mouse.model.sources import Snapshot
from mouse.model.suite import Suite
from mouse.model.suite_index import Layout
from mouse.project.installers import installer_for
from mouse.project.interpreter import activated_if_any
from mouse.runners.comparing import Compare


def databases_folder(state: Path) -> Path:
    return state / "databases"


def _ignore(_: object) -> None:
    pass


@dataclass(kw_only=True)
class Listener:
    """Hears of a run while it goes on."""

    started: Callable[[Target], None] = _ignore
    failed: Callable[[Outcome], None] = _ignore
    finished: Callable[[Outcome], None] = _ignore
    wrote: Callable[[str], None] = _ignore
    # What a cancelled runner had done, if it then stopped and cleaned up in an orderly way.
    stopped: Callable[[RunResult], None] = _ignore


@dataclass(frozen=True, kw_only=True)
class RunnerContext:
    """Where and with what a suite runs."""

    root: Path
    suite: Suite
    state: Path  # the project's state folder
    scratch: Path  # the runner's own, outside the project
    variables: Mapping[str, str] = field(repr=False)
    python: str | None
    mask: Callable[[str], str] = field(compare=False)

    def activated_variables(self) -> dict[str, str]:
        """For a shell command: with the project's Python environment activated, if it has one.

        Call it in a thread, since it may ask Poetry or the like.
        """
        return activated_if_any(self.root, self.suite.directory, self.python, self.variables)

    def installer(self, python: Path) -> Installer:
        """How the user would add a package to the suite's interpreter."""
        return installer_for(python, self.root, self.suite.directory, self.python, self.variables)

    @property
    def databases(self) -> Path:
        """It exists once the runner has kept a test database warm."""
        return databases_folder(self.state) / self.scratch.name

    def from_the_root(self, command: str) -> str:
        """A command for the suite's folder, as a person at the project's root would type it."""
        directory = self.suite.directory
        return command if directory == "." else f"cd {shlex.quote(f'./{directory}')} && {command}"


class Environment(NamedTuple):
    command: str  # as a person would type it
    fingerprint_paths: list[str]  # files and folders that change when its tools or packages do
    facts: Facts  # its interpreter and packages, by name
    installer: Installer = PIP  # of Python's packages
    editable: Mapping[str, Path] = {}  # the folder of each package in `facts` that is installed so


class Reference(NamedTuple):
    """The project's own command for a suite, which Mouse's verdict must agree with."""

    command: str  # as a person in the suite's folder would type it
    runs_whole: str | None = None  # why it cannot be narrowed or split, if it cannot
    has_likely_runs: bool = True  # False if its tests mean nothing without its other steps
    checks_types: bool = False  # in a step that likely runs leave out
    only_reads: bool = False  # so it can be stopped at once, and no changed file is its work
    unread_suffixes: tuple[str, ...] = ()  # of files whose content cannot change its result


class Changes(Protocol):
    """How the project's files differ from one moment. It costs nothing for unchanged files."""

    def kinds(self) -> Mapping[str, ChangeKind]: ...

    def edits(self) -> list[Edit]:
        """This parses the files."""


class Sources(Protocol):
    @property
    def digests(self) -> Snapshot: ...

    def track(self) -> Changes:
        """From now on, for as long as the result is kept."""


class WarmPath(Protocol):
    """A quicker way to a provisional result."""

    @property
    def note(self) -> str | None:
        """Why it is slower than it could be."""

    def is_ready(self, sources: Sources, *, exactly: bool) -> bool:
        """Whether `prepare` has nothing to add; `exactly` counts edits that it can patch in."""

    async def prepare(self, sources: Sources) -> None: ...

    async def run(self, job: Job, sources: Sources, listener: Listener) -> RunResult: ...

    def close(self) -> None:
        """End its processes. It may be prepared again."""


class Runner(Layout, Protocol):
    """Its methods are called on the event loop, but for `environment`, `check`, `units` and
    `coverage`. Those run in threads, and may be abandoned.
    """

    @property
    def warm(self) -> WarmPath | None: ...

    def environment(self) -> Environment:
        """Raises MouseError if the runner cannot run."""

    def reference(self) -> Reference:
        """Quick, and as of the last `forget`, `environment` or run. Raises nothing."""

    def forget(self, paths: Iterable[str]) -> None:
        """Drop what the runner has cached of these files."""

    async def run(self, job: Job, listener: Listener) -> RunResult:
        """In a cold process. Cancelling it lets the running test finish."""

    def rerun_command(self, tests: Sequence[Target]) -> str:
        """For a person to type at the project's root. It keeps this order."""

    def foreground(self, job: ForegroundJob) -> list[Process]:
        """To run one after another. It may wait for a tool, and raises MouseError.

        Only a job that updates snapshots may write them.
        """


@runtime_checkable
class Measurer(Protocol):
    """A runner that measures coverage as it runs a job that has a folder for that.

    The job's workers share the folder. Without the tool, the tests must still run.
    """

    def coverage(self, folder: Path) -> Measurement:
        """After a complete run, in a thread. Raises MouseError, with any install command."""


@runtime_checkable
class Checker(Protocol):
    """A runner that can lack something although `environment` succeeds."""

    def check(self) -> None:
        """After `environment`. Runs no test, and raises the MouseError that a run would meet."""


@runtime_checkable
class Sharer(Protocol):
    """A runner whose recordings show all that a test takes from its machine."""

    def toolchain(self) -> Toolchain:
        """In a thread. Raises MouseError, OSError or ValueError."""


@runtime_checkable
class Seeder(Protocol):
    """A runner whose tool takes a random seed."""

    def seeded_rerun_command(self, tests: Sequence[Target], seed: int) -> str:
        """`rerun_command`, with the `RunResult.seed` of an earlier run."""


@dataclass
class Found:
    """A suite that detection has found."""

    runner: str
    folder: str
    is_manual: bool = False  # the package's own test script does not run it
    name: str | None = None
    command: str | None = None  # if the script of a workspace's root says what it runs


class Fallback(NamedTuple):
    """When a runner takes over a suite for which another was only guessed."""

    replaces: str  # that runner's name
    # From the root, the files, the suite's folder, the `python` setting and the suite's variables.
    applies: Callable[[Path, Snapshot, str, str | None, Mapping[str, str]], bool]


class RunnerKind(NamedTuple):
    name: str
    language: str
    detect: Callable[[Path, Snapshot], Iterable[str]]  # the folders of its suites
    recognises: Callable[[str], bool]  # a command
    looks_for: str  # in words, for when nothing is found
    make: Callable[[RunnerContext], Runner]
    suite_type: Literal["unit", "e2e"] = "unit"  # of a suite that is detected
    suffixes: tuple[str, ...] = ()  # of its sources, in a language that the graph cannot read
    runs_whole: bool = False  # it cannot be asked for some of its tests
    shards: bool = True  # False if its tool already spreads the tests over the cores
    shards_coverage: bool = False  # what its workers measure apart adds up to the whole
    interrupts_safely: bool = False  # SIGINT ends only a test's body, and all clean-up then runs
    traces: bool = False  # its warm path can say which functions a test calls
    resumes: bool = False  # what it reports as it stops is all that its finished tests did
    records: bool = False  # it takes a job's `record` and `reused`
    # For a folder whose suite has no command, where the runner's bare one would not do.
    usual_command: Callable[[Path, Snapshot, str], str | None] = lambda root, files, folder: None
    # Its files that other runners' `detect` must not take for their tests.
    claims: Callable[[Path, Snapshot], Collection[str]] = lambda root, files: ()
    # A command in a folder, where only its script's text shows that it starts this runner.
    recognises_script: Callable[[Path, str], bool] = lambda folder, command: False
    fallback: Fallback | None = None
    compare: Compare | None = None  # unless its language has package scripts
