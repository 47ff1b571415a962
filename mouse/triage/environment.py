"""Errors that say the machine is at fault. Only those that the system really raised count."""

import errno
from collections.abc import Callable

from mouse.model.outcomes import Cause, Fault
from mouse.triage.case import Verdict

_BY_ERRNO = {
    errno.ECONNREFUSED: ("A service refused the connection", "Start the service that it needs."),
    errno.EADDRINUSE: ("A port is in use", "Stop what holds the port, or use port 0."),
    errno.ENOSPC: ("The disk is full", "Free some space."),
    errno.ENOMEM: ("The machine ran out of memory", "Free some memory."),
}


def diagnose(fault: Fault, is_own_module: Callable[[str], bool]) -> Verdict | None:
    if not fault.causes or "builtins.AssertionError" in fault.causes[0].types:
        return None
    for cause in fault.causes:
        if not cause.staged and (found := _issue(cause, is_own_module)):
            return Verdict(
                classification="environment_issue",
                reason=f"The system raised {cause.types[0].rpartition('.')[2]}: {cause.message}",
                confidence=0.9,
                issue=found[0],
                suggestion=found[1],
                fails_alone=True,
            )
    return None


def _issue(cause: Cause, is_own_module: Callable[[str], bool]) -> tuple[str, str] | None:
    if "builtins.ModuleNotFoundError" in cause.types and cause.subject:
        if "." in cause.subject or is_own_module(cause.subject):
            return None
        return f"The module {cause.subject} is not installed", "Install the package that has it."
    if "builtins.FileNotFoundError" in cause.types and cause.raised_in == "subprocess":
        return f"The program {cause.subject} is not installed", "Install it, or put it on PATH."
    if "builtins.MemoryError" in cause.types:
        return _BY_ERRNO[errno.ENOMEM]
    return _BY_ERRNO.get(cause.errno or 0)
