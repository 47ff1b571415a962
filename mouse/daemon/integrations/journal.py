"""Log lines for systemd's journal, which keeps the time and the level itself."""

import os
import sys
from syslog import LOG_DEBUG, LOG_ERR, LOG_INFO, LOG_WARNING

import structlog
from structlog.typing import EventDict

_PRIORITIES = {"debug": LOG_DEBUG, "info": LOG_INFO, "warning": LOG_WARNING}

_render = structlog.dev.ConsoleRenderer(
    colors=False, sort_keys=False, pad_event_to=0, exception_formatter=structlog.dev.plain_traceback
)


def is_standard_error() -> bool:
    """The variable alone says nothing: every terminal of a desktop session inherits it."""
    stream = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


def entry(logger: object, method: str, event: EventDict) -> str:
    priority = _PRIORITIES.get(event.pop("level"), LOG_ERR)
    event.pop("timestamp", None)
    return "\n".join(f"<{priority}>{line}" for line in _render(logger, method, event).splitlines())
