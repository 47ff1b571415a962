"""Carries out a run in the user's terminal, with the daemon paused meanwhile."""

import asyncio
import select
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import click

from mouse.daemon.client import Client
from mouse.engine.foreground import Tests, processes_for
from mouse.engine.results.report import worst
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.model.foreground import ForegroundJob, Process, Purpose
from mouse.model.report import Report, RunError, Status, SuiteReport, Summary
from mouse.present.phrases import printable

_QUIET_WAIT_S = 0.5  # a longer one says what it is for
_NO_COUNTS = (
    "The runner's own output has the counts and the failures. Mouse keeps no result of this run."
)


def carry_out(
    workspace: Workspace, tests: Tests, job: ForegroundJob, *, to_stderr: bool = False
) -> Report:
    """`to_stderr` keeps standard output free for the report."""
    processes = processes_for(workspace, tests, job)
    with _daemon_paused(workspace.root):
        suites = asyncio.run(_run_suites(processes, job, to_stderr=to_stderr))
    errors = [
        RunError(
            type="crash", message=f"{suite.runner} exited with {suite.exit_code}; see its output"
        )
        for suite in suites
        if suite.status == "error"
    ]
    return Report(
        run_id=None,
        root=str(workspace.root),
        status=worst(suite.status for suite in suites),
        suites=suites,
        errors=errors,
        warnings=[_NO_COUNTS],
    )


@contextmanager
def _daemon_paused(root: Path) -> Iterator[None]:
    """The daemon goes on when the link closes, however this process ends."""
    if (link := Client(root).call("suspend")) is None:
        yield
        return
    with closing(link):
        if not select.select([link], [], [], _QUIET_WAIT_S)[0]:
            _say("waiting for the daemon's running test to finish")
        with suppress(OSError):
            link.recv(1)
        yield


async def _run_suites(
    processes: Mapping[SuiteRuntime, list[Process]], job: ForegroundJob, *, to_stderr: bool
) -> list[SuiteReport]:
    reports = []
    for runtime, each in processes.items():
        suite = runtime.suite
        if len(processes) > 1:
            _say(f"suite {suite.name}")
        if runtime.has_steps and not runtime.kind.runs_whole:
            _say(f"only the tests of {suite.name} run here, and not its build or other steps")
        async with runtime.alone(partial(_say, f"waiting for another run of {suite.name} to end")):
            endings = [_run(process, job, to_stderr=to_stderr) for process in each]
        reports.append(
            SuiteReport(
                name=suite.name,
                type=suite.type,
                language=suite.language,
                runner=suite.runner,
                test_command=runtime.context.mask(runtime.runner.reference().command),
                status=worst(status for status, _ in endings),
                exit_code=next((code for _, code in endings if code), 0),
                retry_count=0,
                summary=Summary(),
            )
        )
    return reports


def _run(process: Process, job: ForegroundJob, *, to_stderr: bool) -> tuple[Status, int]:
    if process.hint:
        _say(process.hint)
    try:
        child = subprocess.Popen(
            process.arguments,
            cwd=process.folder,
            env=process.variables,
            stdout=sys.stderr if to_stderr else None,
        )
    except OSError as error:
        raise MouseError(
            f"cannot start {process.arguments[0]}: {error.strerror}",
            hint="check that it runs by hand",
            code="command_not_found",
        ) from None
    with _signals_left_to(child) as received:
        code = child.wait()
    is_a_debugger = job.purpose is Purpose.DEBUG  # where Ctrl-C is an ordinary key
    if received - ({signal.SIGINT} if is_a_debugger else set()):
        raise click.Abort
    if code and not is_a_debugger and code not in (process.failure_codes or [code]):
        return "error", code
    return "fail" if code else "pass", code


@contextmanager
def _signals_left_to(child: "subprocess.Popen[bytes]") -> Iterator[set[int]]:
    """The terminal sends Ctrl-C to the child as well. Mouse stays until that has cleaned up."""
    received: set[int] = set()

    def note(number: int, _frame: object) -> None:
        received.add(number)
        if number != signal.SIGINT:
            child.send_signal(number)

    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _say(line: str) -> None:
    click.echo(f"mouse: {printable(line)}", err=True)
