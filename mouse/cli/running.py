"""Carries out `mouse run`."""

import asyncio
import os
import signal
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from mouse.cli.common import open_workspace
from mouse.cli.confirm import approved, with_last_word
from mouse.cli.explain import announce
from mouse.cli.progress import Progress
from mouse.daemon.client import Client
from mouse.engine import oneshot
from mouse.engine.executor.cluster import ClusterExecutor
from mouse.engine.planning.plan import RunOptions
from mouse.engine.session import Session
from mouse.model.errors import MouseError
from mouse.model.report import Report
from mouse.present.phrases import printable
from mouse.project.names import checked_root
from mouse.runners.databases import drop_databases
from mouse.runners.process.stopping import Notes, stopping

_CANCELLED, _ABORTED = 3, 1


def requested(file: str, flags: RunOptions) -> tuple[Path, RunOptions]:
    """The project that a request names, and its options. Flags outrank it."""
    from mouse.project.requests import read_request

    try:
        with click.open_file(file, "rb") as stream:
            request = read_request(stream)
    except OSError as error:
        raise MouseError(
            f"cannot read the request {file}: {error.strerror}", hint="name a YAML or JSON file"
        ) from None
    return checked_root(Path(request.working_directory).resolve()), replace(
        flags,
        request=request,
        everything=True,
        filter=flags.filter or request.options.filter,
        retries=request.retries if flags.retries is None else flags.retries,
        timeout_s=flags.timeout_s or request.timeout_s,
        backoff_s=flags.backoff_s or request.backoff_s,
        builds=request.run_build,
        coverage=flags.coverage or request.wants_coverage,
        threshold=request.coverage_threshold if flags.threshold is None else flags.threshold,
    )


def carry_out(root: Path, options: RunOptions, *, confirm: bool, diagnose: bool) -> Report | int:
    """An exit code, if the person at the terminal wants no report."""
    _abort_on_signals()
    with open_workspace(root, retries=options.retries) as workspace:

        def run(options: RunOptions) -> Report:
            options = replace(options, is_beside_a_daemon=Client(root).pid is not None)
            requested = oneshot.request(workspace, options)
            running = oneshot.run(
                Session(workspace, ClusterExecutor(workspace), Progress()), requested
            )
            try:
                return asyncio.run(_until_a_signal(running))
            finally:
                _abort_on_signals()
                if not options.is_beside_a_daemon:  # nothing would drop them later
                    for problem in drop_databases(workspace.state, keeps_files=True):
                        click.echo(f"mouse: {printable(problem)}", err=True)

        def finish(report: Report | None) -> Report | int:
            if report and diagnose:
                from mouse.engine.diagnosis.consultation import diagnosed

                return diagnosed(workspace, os.environ, report, announce)
            return report or _ABORTED

        if not confirm:
            return finish(run(options))
        if not (chosen := approved(options, partial(oneshot.affected, workspace))):
            return _CANCELLED
        failed_ones = replace(chosen, paths=(), since=None, everything=False, only_failed=True)
        return finish(with_last_word(run(chosen), lambda: run(failed_ones)))


def _abort_on_signals() -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)


async def _until_a_signal(running: Coroutine[None, None, Report]) -> Report:
    signalled = asyncio.create_task(stopping.on_signals().wait())
    run = asyncio.create_task(running)
    await asyncio.wait([run, signalled], return_when=asyncio.FIRST_COMPLETED)
    if not signalled.done():
        report = run.result()
        report.warnings += stopping.take_warnings()
        return report
    hints = iter([" (Ctrl-C again kills it)"])

    def say(notes: Notes) -> None:
        for note in notes.new:
            hint = "" if run.done() else next(hints, "")
            with suppress(OSError):  # the terminal has been closed
                click.echo(f"mouse: {printable(note)}{hint}", err=True)

    run.cancel()
    await stopping.report_until(run, say)
    raise click.Abort
