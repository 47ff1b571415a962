"""The `mouse` command: its options, its subcommands, and how errors end it."""

import os
import sys
from functools import partial

import click

from blackboard.completion import folders
from blackboard.errors import BlackboardError
from blackboard.location import resolve_project
from mouse.cli import (
    agents,
    daemon,
    daemons,
    editor,
    explain,
    fixing,
    history,
    report,
    system,
    tests,
)
from mouse.cli.examples import add_examples
from mouse.cli.recovery import again_if_repaired, explained_errors
from mouse.cli.unexpected import unexpected_errors
from mouse.model.errors import MouseError


class _Group(click.Group):
    def invoke(self, context: click.Context) -> object:
        find_root = partial(resolve_project, context.params["directory"])
        with unexpected_errors(find_root), explained_errors(find_root):
            return super().invoke(context)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "directory",
    metavar="DIR",
    shell_complete=folders,
    help="The project, if not the one around here.",
)
@click.version_option(package_name="mouse-watcher", prog_name="mouse")
@click.pass_context
def mouse(context: click.Context, directory: str | None) -> None:
    """Run the tests that a save affects, at once, and explain each failure."""
    context.obj = directory


for module in (daemon, daemons, tests, fixing, report, history, explain, system, agents, editor):
    for command in module.COMMANDS:
        mouse.add_command(command)
add_examples(mouse)


def run() -> None:
    try:
        sys.exit(again_if_repaired(lambda: mouse.main(prog_name="mouse", standalone_mode=False)))
    except (MouseError, BlackboardError) as error:
        click.echo(f"mouse: {' '.join(str(error).splitlines())}", err=True)
        sys.exit(2)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
