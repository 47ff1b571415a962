"""How a command ends on an exception that nothing explains: as a bug in Mouse."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from blackboard.encoding import locale_problem
from blackboard.errors import BlackboardError
from blackboard.location import state_dir
from mouse.daemon.instance_lock import LOG_NAME
from mouse.model.errors import MouseError

_EXPECTED = (
    MouseError,
    BlackboardError,
    BrokenPipeError,
    click.Abort,
    click.ClickException,
    click.exceptions.Exit,
)


@contextmanager
def unexpected_errors(find_root: Callable[[], Path]) -> Iterator[None]:
    """Raises MouseError in their place. Python's own exit code, 1, would mean "tests failed"."""
    try:
        yield
    except _EXPECTED:
        raise
    except Exception as error:
        if problem := locale_problem(error):
            raise MouseError(problem[0], hint=problem[1]) from None
        # Only its type: the exception's text may hold a secret.
        raise MouseError(
            f"this is a bug in Mouse, not in your project ({type(error).__name__})",
            hint=f"the traceback is {_log_traceback(error, find_root)}",
            code="crash",
        ) from None


def _log_traceback(error: Exception, find_root: Callable[[], Path]) -> str:
    """Returns where it went."""
    import traceback

    text = "".join(traceback.format_exception(error))
    try:
        path = state_dir(find_root()) / LOG_NAME
        with path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"{time.strftime('%F %T')} a command failed\n{text}")
    except (OSError, BlackboardError):
        sys.stderr.write(text)
        return "on standard error"
    return f"in {path}"
