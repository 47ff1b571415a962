"""The `blackboard` command. Heavy imports wait for the subcommand that needs them."""

from __future__ import annotations

import fcntl
import json
import os
import stat
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

import blackboard
from blackboard.completion import folders
from blackboard.encoding import leave_ascii, locale_problem
from blackboard.errors import BlackboardError
from blackboard.location import resolve_project

if TYPE_CHECKING:
    from blackboard.events import Event
    from blackboard.subscription import Subscription

_COMPLETION_VARIABLE = "_BLACKBOARD_COMPLETE"
_EXIT_ERROR = 2
_EXIT_INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "directory",
    metavar="DIR",
    shell_complete=folders,
    help="The project (default: the one around you).",
)
@click.version_option(package_name="mouse-watcher", message="%(prog)s %(version)s")
@click.pass_context
def commands(context: click.Context, directory: str | None) -> None:
    """Post and read a project's events."""
    context.obj = directory


@commands.command()
@click.argument("event_type", metavar="TYPE")
@click.argument("text", metavar="[JSON]", default="{}")
@click.option("--agent", metavar="NAME", default="cli", show_default=True, help="Who is posting.")
@click.pass_obj
def post(directory: str | None, event_type: str, text: str, agent: str) -> None:
    """Append an event and print it.

    JSON is an object, or - to read one from standard input.
    """
    data = _parse_data(text)
    with blackboard.Blackboard.of(resolve_project(directory)) as board:
        _print([board.post(event_type, data, agent=agent)])


@commands.command()
@click.option("--type", "types", metavar="T", multiple=True, help="Only this type. Repeatable.")
@click.option("--after", metavar="SEQ", type=int, help="Only events after this one.")
@click.option("--last", metavar="N", type=int, help="Only the newest N.")
@click.option("--name", metavar="NAME", help="Resume where this reader left off.")
@click.option("--follow", is_flag=True, help="Then print events as they come.")
@click.pass_obj
def read(
    directory: str | None,
    types: tuple[str, ...],
    after: int | None,
    last: int | None,
    name: str | None,
    follow: bool,
) -> None:
    """Print events as JSON lines, oldest first."""
    import asyncio

    if name is not None and last is not None:
        raise BlackboardError("--last would make a named reader skip events", hint="drop one")
    with blackboard.Blackboard.of(resolve_project(directory)) as board:
        if name is None:
            last_seq = board.last_seq()
            events = board.read(*types, after=after or 0, last=last)
            _print(events)
            after = max(after or 0, last_seq, events[-1].seq if events else 0)
        subscription = board.subscribe(*types, name=name, after=after)
        if follow:
            asyncio.run(_follow(subscription))
        elif name is not None:
            _print(iter(subscription.next_nowait, None))


@commands.command()
@click.argument("target")
@click.option("--accept", metavar="TYPE", multiple=True, help="Also let this type in. Repeatable.")
@click.option("--until-eof", is_flag=True, hidden=True)
@click.pass_obj
def bridge(directory: str | None, target: str, accept: tuple[str, ...], until_eof: bool) -> None:
    """Join the board to a broker or a file, until stopped.

    TARGET is mqtt://HOST:PORT/PREFIX, the same with mqtts, or a .jsonl file. This board's own
    events go out, and FILE_CHANGED comes in.
    """
    import asyncio
    from pathlib import Path

    from blackboard.bridges.running import run_bridge
    from blackboard.bridges.targets import parse_target

    other_side = parse_target(target, Path())
    with blackboard.Blackboard.of(resolve_project(directory)) as board:
        asyncio.run(run_bridge(board, other_side, accept=accept, say=_say, until_eof=until_eof))


async def _follow(subscription: Subscription) -> None:
    import asyncio

    async def print_forever() -> None:
        async for event in subscription:
            _print([event])

    printing = asyncio.create_task(print_forever())
    if _is_write_only_pipe(sys.stdout.fileno()):
        # It turns "readable" when its reader leaves, so `| head -1` need not await another event.
        asyncio.get_running_loop().add_reader(sys.stdout.fileno(), printing.cancel)
    await asyncio.wait([printing])
    if not printing.cancelled():
        printing.result()


def _is_write_only_pipe(descriptor: int) -> bool:
    access_mode = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
    return stat.S_ISFIFO(os.fstat(descriptor).st_mode) and access_mode == os.O_WRONLY


def _parse_data(text: str) -> Any:
    from blackboard.events import MAX_EVENT_BYTES, too_large

    raw = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1) if text == "-" else os.fsencode(text)
    if len(raw) > MAX_EVENT_BYTES:
        raise too_large()
    try:
        return json.loads(raw.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise BlackboardError(
            f"the event's data is not JSON ({error})",
            hint="""write it in UTF-8, like '{"file": "src/cart.py"}'""",
        ) from error


def _print(events: Iterable[Event]) -> None:
    from blackboard.events import is_gap_notice

    for event in events:
        if is_gap_notice(event):
            first, last = event.data["first_seq"], event.data["last_seq"]
            _say(f"{event.event_type}: events {first} to {last} were pruned before they were read")
        else:
            click.echo(event.to_json().encode())


def _say(message: str) -> None:
    click.echo(f"blackboard: {' '.join(message.splitlines())}", err=True)


def main() -> int:
    leave_ascii("blackboard")
    if instruction := os.environ.get(_COMPLETION_VARIABLE):
        from click.shell_completion import shell_complete

        return shell_complete(commands, {}, "blackboard", _COMPLETION_VARIABLE, instruction)
    # Not click's own `main`, which takes four lines for a usage error and speaks on Ctrl-C.
    try:
        with commands.make_context("blackboard", sys.argv[1:]) as context:
            commands.invoke(context)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return _EXIT_ERROR
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "blackboard"
        _say(f"{error.format_message()} See '{command} --help'.")
        return _EXIT_ERROR
    except BlackboardError as error:
        _say(str(error))
        return _EXIT_ERROR
    except UnicodeEncodeError as error:
        if (problem := locale_problem(error)) is None:
            raise
        _say("; ".join(problem))
        return _EXIT_ERROR
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except OSError as error:
        # Python flushes standard output as it exits, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            _say(f"input or output failed: {error.strerror}")
            return _EXIT_ERROR
    return 0
