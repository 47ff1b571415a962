"""The commands. Each imports what it needs when it runs, so that `mouse status` is instant."""

import gc
import sys
from contextlib import suppress

from blackboard.encoding import leave_ascii
from blackboard.errors import BlackboardError
from blackboard.location import resolve_project
from mouse.cli.memo import ready_status, short_of

_QUICK_FLAGS: tuple[list[str], ...] = ([], ["--json"], ["--short"])
_OBJECTS_BETWEEN_COLLECTIONS = 300_000  # imports make nearly that many, and next to no garbage


def main() -> None:
    leave_ascii("mouse")
    # Importing the option parser would be a third of the time of `mouse status` and `mouse wait`.
    match sys.argv[1:]:
        case ["-C", directory, "status", *flags] if flags in _QUICK_FLAGS:
            _status_if_ready(directory, flags)
        case ["status", *flags] if flags in _QUICK_FLAGS:
            _status_if_ready(None, flags)
        case ["-C", directory, "wait", *flags]:
            _wait_if_running(directory, flags)
        case ["wait", *flags]:
            _wait_if_running(None, flags)

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from mouse.cli.group import run

    try:
        run()
    finally:
        gc.freeze()  # or the exit would search all that was imported for garbage


def _status_if_ready(directory: str | None, flags: list[str]) -> None:
    """Whatever goes wrong here is left for the whole command to meet, and to explain."""
    with suppress(BlackboardError, OSError, UnicodeError):
        if answer := ready_status(resolve_project(directory), as_json="--json" in flags):
            print(short_of(answer) if "--short" in flags else answer["text"], flush=True)
            sys.exit(answer["exit_code"])


def _wait_if_running(directory: str | None, flags: list[str]) -> None:
    from mouse.cli.waiting import wait_if_running

    try:
        with suppress(Exception):  # as above; a traceback's exit code would mean "tests failed"
            sys.argv += wait_if_running(resolve_project(directory), flags)
    except KeyboardInterrupt:
        print(file=sys.stderr)
        sys.exit(130)
