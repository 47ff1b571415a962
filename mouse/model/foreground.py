"""A run in the user's terminal: the runner's own output, and no result that Mouse keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from mouse.model.errors import MouseError
from mouse.model.outcomes import Target


class Purpose(StrEnum):
    RUN = "run"
    SHOW_OUTPUT = "show output"
    DEBUG = "debug"
    UPDATE_SNAPSHOTS = "update snapshots"


@dataclass(frozen=True, kw_only=True)
class ForegroundJob:
    purpose: Purpose
    tests: tuple[Target, ...] = ()  # none is the whole suite
    files: tuple[str, ...] = ()  # all of the suite's test files
    arguments: tuple[str, ...] = ()  # the user's, for the runner
    # For a debugger, whose job has the tests of one file:
    is_failing: bool = False
    line: int | None = None  # of the failure, or else of the test
    port: int = 0

    def flags(self, purpose: Purpose, *flags: str) -> list[str]:
        """These flags, if that is the job's purpose."""
        return list(flags) if self.purpose is purpose else []

    def unless_given(self, *options: str) -> list[str]:
        """Some runners refuse an option that comes twice, so the user's replaces Mouse's."""
        given = {word.partition("=")[0] for word in self.arguments}
        return [option for option in options if option.partition("=")[0] not in given]


class Process(NamedTuple):
    arguments: Sequence[str]
    folder: Path
    variables: Mapping[str, str]  # all of them
    hint: str = ""  # what the user should do once it has started
    failure_codes: tuple[int, ...] | None = None  # that mean a failed test; None for all but 0


class UnsupportedError(MouseError):
    """The runner has no debugger that Mouse can start, or no snapshots."""


def require_plain(job: ForegroundJob, runner: str, *, to_debug: str) -> None:
    """For a runner that can only run tests. `to_debug` says how a user can debug them."""
    if job.purpose is Purpose.DEBUG:
        raise UnsupportedError(f"Mouse cannot start a debugger for {runner}", hint=to_debug)
    require_no_update(job, runner)


def require_no_update(job: ForegroundJob, runner: str) -> None:
    if job.purpose is Purpose.UPDATE_SNAPSHOTS:
        raise UnsupportedError(
            f"{runner} has no command of its own that updates snapshots",
            hint="give your snapshot library's flag to `mouse run --runner-args`",
        )
