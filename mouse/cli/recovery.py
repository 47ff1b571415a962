"""How a command meets a fault of the state folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import click

from mouse.model.errors import MachineError, MouseError

Value = TypeVar("Value")

_ORDERLY = (BrokenPipeError, click.Abort, click.ClickException, click.exceptions.Exit)


class MendedError(MachineError):
    """A damaged store is out of the way, so that the same work can now be done."""


@contextmanager
def explained_faults(find_root: Callable[[], Path]) -> Iterator[None]:
    """The stores must have been closed by the end of the block."""
    try:
        yield
    except Exception as error:
        if isinstance(error, _ORDERLY) or type(error) in (MouseError, MendedError):
            raise
        from blackboard.location import state_path
        from mouse.store.repair import mend, state_fault

        state = state_path(find_root())
        if (fault := state_fault(error, state)) is None:
            raise
        if notices := mend(fault, state):
            raise MendedError(" ".join(notices).rstrip("."), hint="try again") from None
        raise fault from None


def again_if_mended(action: Callable[[], Value]) -> Value:
    try:
        return action()
    except MendedError as mended:
        click.echo(f"mouse: {mended.message}.", err=True)
        return action()
