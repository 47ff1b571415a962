"""Carries out `mouse run`."""

import asyncio
import signal
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from mouse.cli.common import open_workspace
from mouse.cli.confirm import approved, with_last_word
from mouse.cli.progress import Progress
from mouse.daemon.client import Client
from mouse.engine import oneshot
from mouse.engine.oneshot import Order
from mouse.model.errors import MouseError
from mouse.model.report import Report

_CANCELLED, _ABORTED = 3, 1


def requested(file: str, flags: Order) -> tuple[Path, Order]:
    """The project that a request names, and its order. Flags outrank it."""
    from mouse.project.requests import read_request

    try:
        with click.open_file(file, "rb") as stream:
            request = read_request(stream)
    except OSError as error:
        raise MouseError(
            f"cannot read the request {file}: {error.strerror}", hint="name a YAML or JSON file"
        ) from None
    return Path(request.working_directory).resolve(), replace(
        flags,
        request=request,
        everything=True,
        filter=flags.filter or request.options.filter,
        retries=request.retries if flags.retries is None else flags.retries,
        timeout_s=flags.timeout_s or request.timeout_s,
        backoff_s=flags.backoff_s or request.backoff_s,
        builds=request.run_build,
    )


def carry_out(root: Path, order: Order, *, confirm: bool) -> Report | int:
    """An exit code, if the person at the terminal wants no report."""
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with open_workspace(root, retries=order.retries) as workspace:

        def run(order: Order) -> Report:
            is_alone = Client(root).pid is None
            return asyncio.run(oneshot.run(workspace, order, Progress(), is_alone=is_alone))

        if not confirm:
            return run(order)
        if not (chosen := approved(order, partial(oneshot.affected, workspace))):
            return _CANCELLED
        failed_ones = replace(chosen, paths=(), since=None, everything=False, only_failed=True)
        return with_last_word(run(chosen), lambda: run(failed_ones)) or _ABORTED
