"""How a command recovers from a damaged or missing state folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import click

from mouse.model.errors import MachineError, MouseError

Value = TypeVar("Value")

_ORDERLY = (BrokenPipeError, click.Abort, click.ClickException, click.exceptions.Exit)


class RepairedError(MachineError):
    """A damaged store is out of the way, so that the same work can now be done."""


@contextmanager
def explained_errors(find_root: Callable[[], Path]) -> Iterator[None]:
    """The stores must have been closed by the end of the block."""
    try:
        yield
    except Exception as error:
        if isinstance(error, _ORDERLY) or type(error) in (MouseError, RepairedError):
            raise
        from blackboard.location import state_path
        from mouse.store.repair import repair, state_error

        state = state_path(find_root())
        if (problem := state_error(error, state)) is None:
            raise
        if notices := repair(problem, state):
            raise RepairedError(" ".join(notices).rstrip("."), hint="try again") from None
        raise problem from None


def again_if_repaired(action: Callable[[], Value]) -> Value:
    try:
        return action()
    except RepairedError as repaired:
        click.echo(f"mouse: {repaired.message}.", err=True)
        return action()
