"""What the tools of one language have in common, whichever of them runs the tests."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple, Protocol

from mouse.model.coverage import Measurement
from mouse.model.sources import Snapshot
from mouse.model.suite import Suite
from mouse.runners.comparing import Comparison, Declared
from mouse.runners.protocol import Found, RunnerContext


class PackageScripts(Protocol):
    """A package manager whose manifests say how a package is built and tested."""

    manifest: str  # the file's name
    workspace_settings: tuple[str, ...]  # the names of others that say what runs in which package

    def test_command(self, folder: Path) -> str | None: ...

    def build_command(self, folder: Path, command: str | None, *, is_e2e: bool) -> str | None:
        """Unless the suite's command, or else the package's own, builds already."""

    def runner_behind(self, folder: Path, command: str | None) -> str | None:
        """The name of the runner that this command, or else the package's own, ends up in."""

    def compare(self, declared: Declared) -> Comparison | None:
        """A command from a Makefile or a CI file, with the package's own."""

    def dialect(self, directory: str, files: Snapshot) -> str:
        """What a suite in this folder gives as its language."""

    def add_suites(self, root: Path, packages: Collection[str], found: list[Found]) -> list[Found]:
        """The suites that the scripts need besides `found`, which it may correct in place."""

    def complete(self, root: Path, suites: list[Suite]) -> list[Suite]:
        """With whatever their scripts run that no other suite does, and the builds they may need."""


class BuildOutputs(NamedTuple):
    """Where a build puts code that tests load."""

    folder: str  # never holds sources
    ignored_folders: tuple[str, ...]  # hold sources, unless the project ignores them
    missing: re.Pattern[str]  # an error that says the build has not been run


class HashOrder(NamedTuple):
    """The order of some collections depends on a seed that each process draws."""

    variable: str  # sets the seed
    signs: re.Pattern[bytes]  # in code that may depend on it


class Ecosystem(NamedTuple):
    """Most of these hold for every suite, since a command may run tests in any language."""

    language: str  # as in `RunnerKind`
    dialects: tuple[str, ...] = ()  # other names for it
    code_suffixes: tuple[str, ...] = ()  # if the graph cannot read it: such files hold no secrets
    test_helpers: tuple[str, ...] = ()  # names of files that only tests use
    test_folders: tuple[str, ...] = ()  # names of folders that never hold the product
    test_root: str | None = None  # a regex for a folder like tests/, in the path of a test
    judges_samples: bool = False  # its runners' `detect` weighs folders such as examples/ itself
    scripts: PackageScripts | None = None
    # Whether a command in this folder only seems to start a runner, and really starts a script.
    calls_a_script: Callable[[Path, str], bool] = lambda folder, command: False
    build_outputs: BuildOutputs | None = None
    hash_order: HashOrder | None = None
    # In a thread: the coverage in a folder where its tool left data but no report, if it did.
    raw_coverage: Callable[[RunnerContext, Path], Measurement | None] | None = None
