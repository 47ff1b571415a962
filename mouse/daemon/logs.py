"""The daemon's log: one line an event, on standard error."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TextIO, cast

import structlog
from structlog.typing import EventDict, Processor

from blackboard.encoding import locale_problem
from mouse.daemon.integrations import journal
from mouse.model.errors import MouseError

_MAX_LOG_BYTES = 4 * 1024 * 1024


class _StandardError:
    """A log on a full disk loses lines, and must not take the daemon with them."""

    def write(self, text: str) -> None:
        rest = text.encode(sys.stderr.encoding, "backslashreplace")
        with suppress(OSError):
            while rest:
                rest = rest[os.write(sys.stderr.fileno(), rest) :]

    def flush(self) -> None:
        pass


def reopen(path: Path) -> None:
    """For a detached daemon, whose log may have been deleted."""
    with suppress(OSError), path.open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())


def configure(copy_to: Callable[[str], None] | None = None) -> None:
    colors = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            *([_copier(copy_to)] if copy_to else []),
            structlog.processors.TimeStamper("%H:%M:%S", utc=False),
            journal.entry if journal.is_standard_error() else _renderer(colors=colors),
        ],
        logger_factory=structlog.WriteLoggerFactory(cast(TextIO, _StandardError())),
        cache_logger_on_first_use=True,
    )


def _renderer(*, colors: bool) -> structlog.dev.ConsoleRenderer:
    return structlog.dev.ConsoleRenderer(
        colors=colors,
        sort_keys=False,
        pad_event_to=8,
        # The default prints local variables, which may be secrets.
        exception_formatter=structlog.dev.plain_traceback,
    )


def _copier(write: Callable[[str], None]) -> Processor:
    render = _renderer(colors=False)

    def copy(logger: object, method: str, entry: EventDict) -> EventDict:
        write(render(logger, method, {**entry, "timestamp": time.strftime("%F %T")}))
        return entry

    return copy


def keep_small() -> None:
    """For a detached daemon, whose standard error is its own log file, opened to append."""
    if os.fstat(sys.stderr.fileno()).st_size > _MAX_LOG_BYTES:
        os.ftruncate(sys.stderr.fileno(), 0)


def reported(error: BaseException, doing: str) -> MouseError:
    """Logs an error, and returns it as users should hear of it. Any but a MouseError is a bug."""
    log = structlog.get_logger()
    if isinstance(error, MouseError):
        log.error(f"{doing} failed: {error}")
        return error
    if problem := locale_problem(error):
        return reported(MouseError(problem[0], hint=problem[1]), doing)
    log.error(f"{doing} failed: {error}", exc_info=error)
    return MouseError(
        f"this is a bug in Mouse, not in your project ({type(error).__name__}: {error})",
        hint="the daemon's log has the traceback; try `mouse restart`",
        code="crash",
    )
