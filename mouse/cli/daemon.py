"""Commands that run the daemon, or ask it something."""

import os
import time
from pathlib import Path
from typing import Any

import click

from mouse.cli import memo
from mouse.cli.common import (
    errors_as_report,
    finite,
    is_screen,
    json_option,
    open_workspace,
    project_root,
)
from mouse.cli.waiting import ask_for_verdict, for_its_reader
from mouse.daemon.client import Client
from mouse.daemon.instance_lock import HANDOVER_VARIABLE
from mouse.model.errors import MouseError

_QUIET_PAUSE_S = 0.3  # a pause that takes longer says what it is waiting for

_bus_only = click.option("--bus-only", is_flag=True, help="Take changes only from the blackboard.")
_full_interval = click.option(
    "--full-interval",
    type=click.FloatRange(min=0),
    callback=finite,
    metavar="S",
    help="Run everything after this many idle seconds; 0 is never.",
)


@click.command()
@_bus_only
@_full_interval
@click.option("--matrix-dir", metavar="D", help="Join an orchestrator's folder, once it exists.")
@click.option("--bell", is_flag=True, help="Ring the terminal's bell on turning red.")
@click.option("--plain", is_flag=True, help="Lines, not the live view; follows a running daemon.")
@click.option("--detached", is_flag=True, hidden=True)
@click.option("--leave-when-idle", is_flag=True, hidden=True)
def watch(
    bus_only: bool,
    full_interval: float | None,
    matrix_dir: str | None,
    bell: bool,
    plain: bool,
    detached: bool,
    leave_when_idle: bool,
) -> None:
    """Watch the project: a live view on a terminal, the daemon with its log otherwise."""
    from mouse.daemon.integrations.orchestrator_folder import MatrixFolder

    root, arguments = project_root(), _daemon_arguments(bus_only, full_interval)
    matrix = None if matrix_dir is None else MatrixFolder(root, matrix_dir)
    is_orchestrated = matrix is not None and matrix.exists  # the terminal is not Mouse's, then
    is_the_daemon = is_orchestrated or HANDOVER_VARIABLE in os.environ
    has_view = not (plain or is_the_daemon) and is_screen(1) and is_screen(2)
    is_attaching = (has_view or plain) and not is_the_daemon and Client(root).pid is not None
    if is_attaching and arguments:
        raise MouseError(
            f"Mouse is already watching {root}", hint="`mouse restart` applies new flags"
        )
    arguments += [f"--matrix-dir={matrix.path}"] if matrix else []
    if has_view:
        from mouse.cli import view

        return view.watch(root, arguments, bell=bell)
    if is_attaching:
        from mouse.cli.following import follow

        return follow(root, bell=bell)
    from mouse.daemon import app, supervisor

    options = app.Options(
        bus_only=bus_only,
        detached=detached,
        leaves_when_idle=leave_when_idle,
        flags={} if full_interval is None else {"full_interval": full_interval},
        matrix=matrix,
        arguments=arguments + ["--detached"] * detached,
    )
    return supervisor.run(root, options)


@click.command()
@_bus_only
@_full_interval
def start(bus_only: bool, full_interval: float | None) -> None:
    """Start the daemon in the background."""
    root = project_root()
    arguments = _daemon_arguments(bus_only, full_interval)
    client = Client(root)
    if arguments and client.pid is not None:
        click.echo("Mouse was already running; `mouse restart` applies new flags.", err=True)
    client.start(arguments)
    client.ask("stay")
    click.echo(f"Mouse is watching {root} (pid {client.pid}).")


@click.command()
@click.option("--force", is_flag=True, help="Kill a running test; its clean-up may not run.")
def stop(force: bool) -> None:
    """Stop the daemon, once a running test has finished and cleaned up."""
    from blackboard.location import state_path
    from mouse.present.phrases import printable
    from mouse.runners.databases import drop_databases

    root = project_root()
    was_running = Client(root).stop(force=force)
    for problem in drop_databases(state_path(root)):  # those of a daemon that was killed, too
        click.echo(f"mouse: {printable(problem)}", err=True)
    click.echo("Mouse has stopped." if was_running else "Mouse is not running.")


@click.command()
@_bus_only
@_full_interval
@click.pass_context
def restart(context: click.Context, bus_only: bool, full_interval: float | None) -> None:
    """Stop the daemon, and start it with this shell's environment."""
    client = Client(project_root())
    with client.restarting():
        client.stop()
        context.invoke(start, bus_only=bus_only, full_interval=full_interval)


@click.command()
@json_option
@click.option("--short", is_flag=True, help="In a few words, for a prompt or a status bar.")
def status(as_json: bool, short: bool) -> int:
    """Say where the whole project stands."""
    if as_json and short:
        raise click.UsageError("give --json or --short, not both")
    root = project_root()
    with errors_as_report(root, "json" if as_json else "text", is_status=True):
        answer = memo.ready_status(root, as_json=as_json) or _last_known(root, as_json=as_json)
        return _print(answer | {"text": memo.short_of(answer)} if short else answer)


@click.command()
@click.option("--likely", is_flag=True, help="Only for the tests likeliest to fail.")
@click.option("--full", is_flag=True, help="For a run of everything.")
@click.option("--fail-fast", is_flag=True, help="Exit with 1 at the first confirmed failure.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0),
    callback=finite,
    metavar="S",
    help="Then exit with 3.",
)
@click.option("--unanswered", type=click.Choice(["late", "stopped"]), hidden=True)  # see waiting.py
@json_option
def wait(
    likely: bool,
    full: bool,
    fail_fast: bool,
    timeout: float | None,
    unanswered: str | None,
    as_json: bool,
) -> int:
    """Wait for the verdict on every save so far. Starts the daemon if need be."""
    if likely and full:
        raise click.UsageError("give --likely or --full, not both")
    root = project_root()
    client = Client(root)
    client.deadline = None if timeout is None else time.monotonic() + timeout
    depth = "likely" if likely else "full" if full else "settled"
    with errors_as_report(root, "json" if as_json else "text", is_status=True):
        try:
            if not unanswered and client.pid is None:
                client.start(["--leave-when-idle"])
            if not unanswered and (
                answer := ask_for_verdict(client, depth, as_json=as_json, fail_fast=fail_fast)
            ):
                return _print(answer)
        except TimeoutError:
            unanswered = "late"
        if unanswered == "late":
            return _print(_too_late(root, client, depth, as_json=as_json))
    click.echo("mouse: the daemon stopped before it had a verdict", err=True)
    _print(for_its_reader(_last_known(root, as_json=as_json)))
    return 3


@click.command()
def pause() -> None:
    """Run nothing until `mouse resume`. Changes are kept."""
    if (notes := _tell("pause", patience_s=_QUIET_PAUSE_S).get("waiting")) is not None:
        from mouse.present.phrases import printable

        for note in notes:
            click.echo(f"mouse: {printable(note)}", err=True)
        _tell("pause")
    click.echo("Mouse is paused.")


@click.command()
def resume() -> None:
    """Go on after `mouse pause`."""
    _tell("resume")
    click.echo("Mouse is back at work.")


def _daemon_arguments(bus_only: bool, full_interval: float | None) -> list[str]:
    arguments = ["--bus-only"] if bus_only else []
    return arguments + ([] if full_interval is None else [f"--full-interval={full_interval}"])


def _last_known(root: Path, *, as_json: bool) -> dict[str, Any]:
    from mouse.engine.oneshot import dependencies, last_known_status
    from mouse.engine.results.status import exit_code
    from mouse.present.short import short_status
    from mouse.present.text import concise_text, rendered

    began_ns = time.time_ns()
    with open_workspace(root) as workspace:
        report = last_known_status(workspace)
        paths = list(dependencies(workspace))
    answer = {"exit_code": exit_code(report), "text": rendered(report, as_json=as_json)}
    answer["short"] = short_status(report)
    answer["concise"] = None if as_json else concise_text(report)
    memo.keep(workspace.state, answer, memo.stamps_of(paths), began_ns, as_json=as_json)
    return answer


def _too_late(root: Path, client: Client, depth: str, *, as_json: bool) -> dict[str, Any]:
    from mouse.model.report import DaemonState, StatusReport
    from mouse.present.text import rendered

    warning = f"No {depth} verdict came in time: the daemon is starting, or is not answering."
    report = StatusReport(run_id=None, root=str(root), status="unknown", warnings=[warning])
    pid = client.pid or client.started_pid
    report.daemon = DaemonState(running=pid is not None, pid=pid, activity="starting")
    return {"exit_code": 3, "text": rendered(report, as_json=as_json)}


def _tell(command: str, **arguments: object) -> dict[str, Any]:
    if answer := Client(project_root()).ask(command, **arguments):
        return answer
    raise MouseError("Mouse is not running", hint="`mouse start` starts it")


def _print(answer: dict[str, Any]) -> int:
    click.echo(answer["text"])
    return int(answer["exit_code"])


COMMANDS = (watch, start, stop, restart, status, wait, pause, resume)
