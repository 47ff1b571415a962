"""Commands for working on a failure: focus, debug and update-snapshots."""

import os
import shlex
import socket

import click

from blackboard.completion import files
from mouse.cli.common import open_workspace, project_root
from mouse.cli.completion import suite_names
from mouse.daemon.client import Client
from mouse.model.errors import MouseError

_INSPECTOR_PORT = 9229  # where Chrome and editors look for Node

names_argument = click.argument(
    "names", nargs=-1, metavar="[PATH | TEST_ID]...", shell_complete=files
)
suites_option = click.option(
    "--suite",
    "suites",
    multiple=True,
    shell_complete=suite_names,
    help="Only this suite, by name or type.",
)


def _words(_: click.Context, __: click.Parameter, text: str | None) -> tuple[str, ...] | None:
    try:
        return None if text is None else tuple(shlex.split(text))
    except ValueError:
        raise click.BadParameter("a quote or a backslash in it is not closed") from None


runner_args_option = click.option(
    "--runner-args",
    "arguments",
    callback=_words,
    metavar="ARGS",
    help="For the runner itself, which then runs in this terminal. No result is kept.",
)


@click.command()
@names_argument
@click.option("--clear", is_flag=True, help="End the focus.")
def focus(names: tuple[str, ...], clear: bool) -> None:
    """On a save, run only these tests until you pause for a minute. With no name, show the focus."""
    from mouse.present.phrases import listed, printable

    if clear and names:
        raise click.UsageError("give tests or --clear, not both")
    client = Client(project_root())
    if names and client.pid is None:
        client.start(["--leave-when-idle"])
    wanted = list(names) if names or clear else None
    answer = client.ask("focus", names=wanted, path=os.getcwd()) or {"focus": []}
    if "error" in answer:
        raise MouseError(printable(answer["error"]), hint=printable(answer["hint"]))
    if "focus" not in answer:
        raise MouseError("the daemon cannot take a focus now", hint="see `mouse status`")
    if answer["focus"]:
        click.echo(printable(f"The focus is on {listed(answer['focus'], 20)}."))
        click.echo("`mouse wait` still checks everything, and `mouse focus --clear` ends it.")
    else:
        click.echo("There is no focus: a save runs every test that it can affect.")


@click.command()
@click.argument("test", required=False, metavar="[TEST_ID]", shell_complete=files)
@suites_option
@runner_args_option
@click.option("--port", type=click.IntRange(1, 65535), help="For the Node inspector.")
def debug(
    test: str | None, suites: tuple[str, ...], arguments: tuple[str, ...] | None, port: int | None
) -> int:
    """Run a test, or the first failure, under pdb, the Node inspector or Delve."""
    from mouse.cli.foreground import carry_out
    from mouse.cli.report import known_failures
    from mouse.engine import foreground, oneshot
    from mouse.engine.planning.plan import RunOptions
    from mouse.model.foreground import ForegroundJob, Purpose

    with open_workspace(project_root()) as workspace:
        failures = known_failures(workspace)
        oneshot.load(workspace)
        if test is None:
            named = {
                r.suite.name for r in workspace.runtimes if {r.suite.name, r.suite.type} & {*suites}
            }
            first = next((f for f in failures if f.suite in named or not suites), None)
            if first is None:
                raise MouseError("no test is known to fail", hint="name the test to debug")
            test, suites = first.test_id, (first.suite,)
        tests = foreground.tests_for(workspace, RunOptions(paths=(test,), suites=suites))
        job = ForegroundJob(
            purpose=Purpose.DEBUG, arguments=arguments or (), port=port or _free_port()
        )
        report = carry_out(workspace, tests, foreground.debugging(workspace, tests, failures, job))
    return int(report.status != "pass")


@click.command("update-snapshots")
@names_argument
@suites_option
@runner_args_option
def update_snapshots(
    names: tuple[str, ...], suites: tuple[str, ...], arguments: tuple[str, ...] | None
) -> int:
    """Rewrite the snapshots of these tests, or of all, with the runner's own command."""
    from mouse.cli.foreground import carry_out
    from mouse.engine import foreground, oneshot
    from mouse.engine.planning.plan import RunOptions
    from mouse.engine.results.status import exit_code
    from mouse.model.foreground import ForegroundJob, Purpose

    options = RunOptions(
        paths=names, everything=not names, suites=suites, skips_manual=not (names or suites)
    )
    with open_workspace(project_root()) as workspace:
        oneshot.load(workspace)
        if not (tests := foreground.tests_for(workspace, options)):
            raise MouseError("that stands for no test", hint="name a test, or a file of tests")
        job = ForegroundJob(purpose=Purpose.UPDATE_SNAPSHOTS, arguments=arguments or ())
        return exit_code(carry_out(workspace, tests, job))


def _free_port() -> int:
    """On a port that is taken, Node would run the test with no debugger."""
    with socket.socket() as trial:
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            trial.bind(("127.0.0.1", _INSPECTOR_PORT))
        except OSError:
            trial.bind(("127.0.0.1", 0))
        return int(trial.getsockname()[1])


COMMANDS = (focus, debug, update_snapshots)
