"""Errors that say the machine is at fault. Only those that the system really raised count."""

import errno
import re
from collections.abc import Callable
from typing import NamedTuple

from mouse.model.outcomes import Cause, Fault
from mouse.triage.case import Verdict


class Issue(NamedTuple):
    """`what` is the same for all tests that it stops."""

    what: str
    suggestion: str
    may_pass: bool = False  # if it is tried again, or without the tests before it
    program: str | None = None


_REFUSED = Issue(
    "A service refuses connections",
    "Start the database or service that these tests use, or correct its address.",
    may_pass=True,
)
_UNREACHABLE = Issue(
    "A host cannot be reached", "Check the network and the host's name.", may_pass=True
)
_PORT_IN_USE = Issue(
    "A port is already in use",
    "Stop what holds it (`ss -ltnp` shows that), or let the test bind port 0.",
    may_pass=True,
)
_DISK_FULL = Issue("The disk is full", "Free some space; `df -h` shows where.")
_NO_MEMORY = Issue("The tests ran out of memory", "Free some memory, or run fewer tests at once.")
_BY_ERRNO = {
    errno.ECONNREFUSED: _REFUSED,
    errno.ENETUNREACH: _UNREACHABLE,
    errno.EHOSTUNREACH: _UNREACHABLE,
    errno.EADDRINUSE: _PORT_IN_USE,
    errno.ENOSPC: _DISK_FULL,
    errno.EDQUOT: _DISK_FULL,
    errno.ENOMEM: _NO_MEMORY,
    errno.EROFS: Issue("A file system is read-only", "Mount it writable, or write elsewhere."),
    errno.EMFILE: Issue("Too many files are open", "Raise `ulimit -n`, or look for a leak.", True),
}
# Drivers that are written in C pass the system's error on as text alone.
_DRIVER_ERROR = re.compile(r"(Operational|Interface|Connection|ServerSelectionTimeout)Error$")
_BY_WORDS = (
    (re.compile(r"connection refused|could not connect|can't connect", re.I), _REFUSED),
    (re.compile(r"could not translate host|unknown (mysql )?server host", re.I), _UNREACHABLE),
    (re.compile(r"disk is full|no space left", re.I), _DISK_FULL),
)
_PACKAGES = {
    "yaml": "PyYAML",
    "PIL": "Pillow",
    "cv2": "opencv-python",
    "sklearn": "scikit-learn",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "jwt": "PyJWT",
}
_PLUGIN_FIXTURES = {
    "mocker": "pytest-mock",
    "benchmark": "pytest-benchmark",
    "httpx_mock": "pytest-httpx",
    "requests_mock": "requests-mock",
    "freezer": "pytest-freezer",
}
# One of these that comes on top of a system's error is a fault in the code that handles it.
_PROGRAMMING_ERRORS = {
    f"builtins.{name}Error" for name in ("Assertion", "Name", "Type", "Attribute", "Lookup")
}


def diagnose(fault: Fault, is_own_module: Callable[[str], bool]) -> Verdict | None:
    if fault.ending == "crashed" and "signal 9 " in fault.message:
        reason = "Its process got SIGKILL, which is how the kernel ends one when memory runs out."
        return _verdict(_NO_MEMORY, reason, 0.7)
    if (fixture := re.match(r"fixture '(\w+)' not found", fault.message)) and (
        plugin := _PLUGIN_FIXTURES.get(fixture[1])
    ):
        return _verdict(
            _missing(plugin, plugin), f"The fixture {fixture[1]} comes from {plugin}.", 0.85
        )
    for cause in fault.causes:
        if not cause.staged and (issue := _issue(cause, is_own_module)):
            said = cause.message.partition("\n")[0][:200]
            name = cause.types[0].rpartition(".")[2]
            return _verdict(issue, f"The system raised {name}: {said}.", 0.9)
        if not _PROGRAMMING_ERRORS.isdisjoint(cause.types):
            break
    return None


def _verdict(issue: Issue, reason: str, confidence: float) -> Verdict:
    return Verdict(
        classification="environment_issue",
        reason=reason,
        confidence=confidence,
        issue=issue.what,
        suggestion=issue.suggestion,
        missing_program=issue.program,
        is_worth_retrying=issue.may_pass,
        fails_alone=not issue.may_pass,
    )


def _missing(name: str, package: str) -> Issue:
    advice = f"Install the project's dependencies, or just this one: `pip install {package}`."
    return Issue(f"{name} is not installed", advice)


def _missing_program(name: str) -> Issue:
    return Issue(
        f"The program {name} is not installed", f"Install {name}, or put it on PATH.", program=name
    )


def _issue(cause: Cause, is_own_module: Callable[[str], bool]) -> Issue | None:
    types, subject = cause.types, cause.subject or ""
    if "builtins.ModuleNotFoundError" in types:
        # Where the package is there and its module is not, the import is what is wrong.
        if not subject or "." in subject or is_own_module(subject):
            return None
        return _missing(f"The module {subject}", _PACKAGES.get(subject, subject))
    if library := re.match(r"(\S+): cannot open shared object file", cause.message):
        return Issue(
            f"The library {library[1]} is missing", "Install the system package that has it."
        )
    if "builtins.FileNotFoundError" in types and cause.raised_in == "subprocess":
        return None if "/" in subject or not subject else _missing_program(subject)
    if "subprocess.CalledProcessError" in types and cause.message.endswith("exit status 127."):
        command = re.match(r"Command '\[?'?([^\s']+)", cause.message)
        return _missing_program(command[1]) if command else None
    if "builtins.KeyError" in types and cause.raised_in == "os":
        return Issue(
            f"The variable {cause.message} is not set", "Set it, for instance in .env.test.", True
        )
    if "builtins.MemoryError" in types:
        return _NO_MEMORY
    if "socket.gaierror" in types:
        return _UNREACHABLE
    number = cause.errno
    if number in (errno.EACCES, errno.EPERM):
        place = f" for {subject.rpartition('/')[0] or subject}" if subject else ""
        return Issue(
            f"Permission is denied{place}", "Correct its owner or mode, or use another place.", True
        )
    if _DRIVER_ERROR.search(types[0]) and number is None:
        return next((issue for words, issue in _BY_WORDS if words.search(cause.message)), None)
    return _BY_ERRNO.get(number or 0)
