"""The probe protocol: everything that a probe or a `Reader` can say of a run.

docs/probe-protocol.md gives the order of the messages. A field that is not defined here is refused.
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic cannot use the standard one before Python 3.12

from mouse.model.outcomes import ErrorInfo, Outcome, Usage

# Raise it, here and in every probe, with any change to a message or a request.
VERSION = 2


class Collected(TypedDict):
    kind: Literal["collected"]
    count: NotRequired[int]  # without it, only `done` can say that every test has run


class Loading(TypedDict):
    """Until it has loaded, a crash or a hang outside any test is this file's failure."""

    kind: Literal["loading"]
    test_id: str
    file: str


class Loaded(TypedDict):
    kind: Literal["loaded"]
    file: NotRequired[str]  # without it, every file


class Started(TypedDict):
    kind: Literal["started"]
    test_id: str
    key: str


class Withdrawn(TypedDict):
    """It started, but is not to blame for a hang or a crash."""

    kind: Literal["withdrawn"]
    test_id: str


class Result(TypedDict):
    """`failed` comes at a test's first failure, and `finished` after its teardown."""

    kind: Literal["failed", "finished"]
    outcome: Outcome


class Interrupted(TypedDict):
    kind: Literal["interrupted"]
    error_info: ErrorInfo  # where the running test was


class Wrote(TypedDict):
    kind: Literal["wrote"]
    path: str


class Used(TypedDict):
    """Part of a test file's `Usage`. It counts only if `observed` follows."""

    kind: Literal["used"]
    owner: str
    reads: NotRequired[set[str]]
    modules: NotRequired[set[str]]
    listed: NotRequired[set[str]]
    spawns: NotRequired[bool]
    outside: NotRequired[set[str]]


class Observed(TypedDict):
    kind: Literal["observed"]
    collected: list[str]
    usage: dict[str, Usage]
    spawning_modules: set[str]
    outside: set[str]
    written: list[str]
    patterns: list[str]
    seed: NotRequired[int | None]


class Omitted(TypedDict):
    kind: Literal["omitted"]
    what: str
    why: str
    only_below_full: NotRequired[bool]


class Warned(TypedDict):
    kind: Literal["warning"]
    text: str


class Error(TypedDict):
    """One that belongs to no test file."""

    kind: Literal["error"]
    message: str
    context: str
    is_empty: NotRequired[bool]  # the runner found no tests


class CommandFailed(TypedDict):
    """The command fails for this reason, whatever its tests did."""

    kind: Literal["command_failed"]
    message: str


class Flag(TypedDict):
    kind: Literal[
        "blind",  # a worker died, and with it the record of what its tests used
        "cleaning_up",  # it has survived SIGINT, and needs time
        "failures_ignored",  # the command exits with 0 although tests failed
        "missing",  # the runner is not installed
        "passes_without_tests",
        "stopped_early",  # a failure kept other tests or steps from starting
    ]


class Done(TypedDict):
    kind: Literal["done"]
    exit_code: int | None
    complete: NotRequired[bool]  # every test has run, whatever was counted
    has_errors: NotRequired[bool]  # a `Reader` keeps errors that explain the exit code


class Refused(TypedDict):
    """A warm process cannot be kept, or cannot take this job. It ran no test."""

    kind: Literal["refused"]
    reason: str


class Began(TypedDict):
    """A resident Node process has taken a request, or a Ruby command has started a runner."""

    kind: Literal["began"]
    number: NotRequired[int]  # of the request


# pytest's checkpoints


class Imports(TypedDict):
    kind: Literal["imports"]
    modules: list[str]  # the installed ones that the tests import


class Unfit(TypedDict):
    kind: Literal["unfit"]
    module: str  # cannot be imported ahead of the tests


class Ready(TypedDict):
    kind: Literal["ready"]
    modules: list[str]  # the project's, loaded
    reads: list[str]


class Forked(TypedDict):
    kind: Literal["forked"]
    pid: int


# Node's resident process


class Idle(TypedDict):
    """It has answered this request."""

    kind: Literal["idle"]
    number: int
    reusable: bool
    held: list[str]  # the files that it cannot load a second time
    memory: int  # in bytes


class ResidentRequest(TypedDict):
    """From Mouse. The job of a `run` is in a file, where the runner's workers can read it too."""

    kind: Literal["prepare", "run", "stop"]
    number: int
    changed: NotRequired[list[dict[str, Any]]]  # each with a `path` and a `kind`


# A Ruby command, which may start several runners


class Ended(TypedDict):
    kind: Literal["ended"]
    complete: bool


class Steps(TypedDict):
    kind: Literal["steps"]
    names: list[str]  # rake's tasks that start no tests


class StepFailed(TypedDict):
    kind: Literal["step_failed"]
    name: str


class Unreadable(TypedDict):
    """Mouse's own stand-in for a message that breaks this protocol. No probe can send it."""

    kind: Literal["unreadable"]
    error: Exception


Sent = (
    Collected | Loading | Loaded | Started | Withdrawn | Result | Interrupted
    | Wrote | Used | Observed | Omitted | Warned | Error | CommandFailed | Flag | Done
    | Refused | Began | Imports | Unfit | Ready | Forked | Idle | Ended | Steps | StepFailed
)  # fmt: skip
ProbeMessage = Sent | Unreadable
