"""What can be wrong with a machine, whatever the language, and how to fix it."""

import errno
from typing import NamedTuple


class Issue(NamedTuple):
    """`what` is the same for all tests that it stops."""

    what: str
    suggestion: str
    may_pass: bool = False  # if it is tried again, or without the tests before it
    program: str | None = None


REFUSED = Issue(
    "A service refuses connections",
    "Start the database or service that these tests use, or correct its address.",
    may_pass=True,
)
UNREACHABLE = Issue(
    "A host cannot be reached", "Check the network and the host's name.", may_pass=True
)
_PORT_IN_USE = Issue(
    "A port is already in use",
    "Stop what holds it (`ss -ltnp` shows that), or let the test bind port 0.",
    may_pass=True,
)
DISK_FULL = Issue("The disk is full", "Free some space; `df -h` shows where.")
NO_MEMORY = Issue("The tests ran out of memory", "Free some memory, or run fewer tests at once.")
BY_ERRNO = {
    errno.ECONNREFUSED: REFUSED,
    errno.ENETUNREACH: UNREACHABLE,
    errno.EHOSTUNREACH: UNREACHABLE,
    errno.EADDRINUSE: _PORT_IN_USE,
    errno.ENOSPC: DISK_FULL,
    errno.EDQUOT: DISK_FULL,
    errno.ENOMEM: NO_MEMORY,
    errno.EROFS: Issue("A file system is read-only", "Mount it writable, or write elsewhere."),
    errno.EMFILE: Issue("Too many files are open", "Raise `ulimit -n`, or look for a leak.", True),
}


def missing_program(name: str) -> Issue:
    return Issue(
        f"The program {name} is not installed", f"Install {name}, or put it on PATH.", program=name
    )


def missing_package(name: str, command: str) -> Issue:
    advice = f"Install the project's dependencies, or just this one: `{command}`."
    return Issue(f"{name} is not installed", advice)
