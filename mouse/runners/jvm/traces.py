"""A JVM's stack trace as an `ErrorInfo`."""

import errno
import re

from mouse.model.outcomes import Cause, ErrorInfo
from mouse.runners.jvm.sources import Sources
from mouse.runners.process.transcript import MAX_TEST_OUTPUT

_FRAME = re.compile(r"^\s+at (?:\S*/)?([\w.$]+)\.[^.(\n]+\(([^():\n]*)(?::(\d{1,9}))?\)", re.M)
_CAUSED_BY = re.compile(r"^Caused by: ", re.MULTILINE)
_ASSERTION = re.compile(r"Assertion|ComparisonFailure|MultipleFailures|^org\.mockito\.exceptions\.")
_NO_PROGRAM = re.compile(r'Cannot run program "([^"]+)".*error(=|: )2\b')
_NO_CLASS = re.compile(r"[\w$]+(/[\w$]+)+")
# The JVM passes the system's errors on as text.
_SYSTEM_ERRORS = {
    r"java\.net\.ConnectException|[\w.$]+Exception: .*Connection refused": errno.ECONNREFUSED,
    r"java\.net\.BindException: .*already in use": errno.EADDRINUSE,
    r"java\.net\.(UnknownHost|NoRouteToHost)Exception": errno.EHOSTUNREACH,
    r"java\.lang\.OutOfMemoryError": errno.ENOMEM,
    r"java\.n?io\.[\w.]+: .*(No space left on device|Disk quota exceeded)": errno.ENOSPC,
    r"java\.n?io\.[\w.]+: .*Read-only file system": errno.EROFS,
    r"java\.[\w.]+: .*Too many open files": errno.EMFILE,
}


def error_in(trace: str, file: str, module: str, sources: Sources, *, install: str) -> ErrorInfo:
    """`install` is the command that fetches the project's dependencies."""
    parts = _CAUSED_BY.split(trace.strip())
    places = [
        (path, int(line))
        for owner, name, line in _FRAME.findall(trace[:MAX_TEST_OUTPUT])
        if line and (path := sources.named(owner, module, name))
    ]
    return ErrorInfo(
        message=_heading(parts[0]) or "it failed",
        stack_trace=trace[:MAX_TEST_OUTPUT],
        line=next((line for path, line in places if path == file), None),
        frames=[f"{path}:{line}" for path, line in reversed(dict.fromkeys(places))],
        causes=[_cause(part, module, sources, install) for part in parts[:10]],
    )


def _heading(part: str) -> str:
    frame = _FRAME.search(part)
    return part[: frame.start() if frame else None].strip()[:MAX_TEST_OUTPUT]


def _cause(part: str, module: str, sources: Sources, install: str) -> Cause:
    heading = _heading(part)
    kind, _, message = heading.partition(":")
    cause = Cause(types=[kind], message=message.strip())
    if _ASSERTION.search(kind):
        cause.types.append("java.lang.AssertionError")
        return cause
    cause.errno = next((n for words, n in _SYSTEM_ERRORS.items() if re.match(words, heading)), None)
    if program := _NO_PROGRAM.match(cause.message):
        cause.errno, cause.raised_in, cause.subject = errno.ENOENT, "subprocess", program[1]
    elif kind == "java.lang.NoClassDefFoundError" and _NO_CLASS.fullmatch(cause.message):
        missing = cause.message.replace("/", ".")
        if not sources.named(missing, module):
            cause.subject, cause.install = f"The library with {missing}", install
    elif (top := _FRAME.search(part)) and not cause.message.startswith("Java heap space"):
        cause.staged = bool(sources.named(top[1], module, top[2]))
    return cause
