"""The operating system's errors, as Go's and Rust's standard libraries word them."""

import errno
import re

from mouse.model.outcomes import Cause

_GO_WORDS = {
    "connection refused": errno.ECONNREFUSED,
    "network is unreachable": errno.ENETUNREACH,
    "no route to host": errno.EHOSTUNREACH,
    "address already in use": errno.EADDRINUSE,
    "no space left on device": errno.ENOSPC,
    "disk quota exceeded": errno.EDQUOT,
    "cannot allocate memory": errno.ENOMEM,
    "read-only file system": errno.EROFS,
    "too many open files": errno.EMFILE,
}
# The words alone could be anybody's: the call that failed must come before them.
_GO_ERROR = re.compile(
    rf"\b(?:connect|bind|socket|fork/exec|write|open|mkdir|mmap|sync)(?: /[^:]*)?: ({'|'.join(_GO_WORDS)})"
)
_RUST_ERROR = re.compile(r"Os \{ code: (\d{1,3}),|\(os error (\d{1,3})\)")
_NO_HOST = re.compile(r"lookup \S+( on \S+)?: no such host|failed to lookup address information")
_NO_MEMORY = re.compile(r"^fatal error: (runtime: )?out of memory|^memory allocation of \d+ bytes")
_NO_PROGRAM = re.compile(r'exec: "([^"]+)": executable file not found in \$PATH')
# A test that compares errors is about them, and not stopped by them.
_COMPARISON = re.compile(r"\b(want(ed)?|expected)\b(?! no error| nil)|^assertion\b", re.I | re.M)


def causes_of(message: str, *, otherwise: str) -> list[Cause]:
    """`otherwise` is the type of a failure that the system had no part in."""
    lines = () if _COMPARISON.search(message) else message.splitlines()
    found = next(filter(None, map(_system_error, lines)), None)
    return [found or Cause(types=[otherwise], message=message)]


def missing_program(name: str, message: str) -> Cause:
    return Cause(
        types=["OSError"], message=message, errno=errno.ENOENT, subject=name, raised_in="subprocess"
    )


def _system_error(line: str) -> Cause | None:
    line = line.strip()
    if program := _NO_PROGRAM.search(line):
        return missing_program(program[1], line)
    if go := _GO_ERROR.search(line):
        number = _GO_WORDS[go[1]]
    elif rust := _RUST_ERROR.search(line):
        number = int(rust[1] or rust[2])
    elif _NO_HOST.search(line):
        number = errno.EHOSTUNREACH
    elif _NO_MEMORY.search(line):
        number = errno.ENOMEM
    else:
        return None
    return Cause(types=[type(OSError(number, "")).__name__], message=line, errno=number)
