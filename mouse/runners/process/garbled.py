"""Input from a tool that does not have the shape which the tool promises."""

import sys
import traceback

from pydantic import ValidationError

from mouse.model.report import RunError

# What comes of taking such input at its word. XML's parse errors are syntax errors.
SYMPTOMS = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError)


class VersionError(ValueError):
    """A probe speaks another version of the protocol than this process does."""


def unreadable(error: Exception) -> RunError:
    """It may have told of a failure, so the run cannot pass. Its words may hold a secret."""
    if isinstance(error, VersionError):
        return RunError(
            type="parse",
            message="Mouse's probe in the runner is from another version of Mouse, as after an"
            " upgrade; run `mouse stop` and try again, and reinstall Mouse if that does not help",
        )
    _log_frames(error)
    problems = error.errors()[:5] if isinstance(error, ValidationError) else []
    return RunError(
        type="parse",
        message=f"the runner said something that Mouse cannot read ({type(error).__name__});"
        " check that its version is supported",
        context="\n".join(f"{'.'.join(map(str, p['loc']))}: {p['type']}" for p in problems),
    )


def _log_frames(error: Exception) -> None:
    """The bug may be Mouse's own. Only the daemon has a log, and has imported structlog for it."""
    if (structlog := sys.modules.get("structlog")) and structlog.is_configured():
        frames = traceback.extract_tb(error.__traceback__, limit=-30)
        structlog.get_logger().warning(
            "could not read a runner's output",
            error=type(error).__name__,
            frames=[f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames],
        )
