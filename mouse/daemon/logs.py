"""The daemon's log: one line an event, on standard error."""

import os
import sys

import structlog

from mouse.daemon import journal

_MAX_LOG_BYTES = 4 * 1024 * 1024


def configure() -> None:
    colors = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("%H:%M:%S", utc=False),
            journal.entry
            if journal.is_standard_error()
            else structlog.dev.ConsoleRenderer(
                colors=colors,
                sort_keys=False,
                pad_event_to=8,
                # The default prints local variables, which may be secrets.
                exception_formatter=structlog.dev.plain_traceback,
            ),
        ],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )


def keep_small() -> None:
    """For a detached daemon, whose standard error is its own log file, opened to append."""
    if os.fstat(sys.stderr.fileno()).st_size > _MAX_LOG_BYTES:
        os.ftruncate(sys.stderr.fileno(), 0)
