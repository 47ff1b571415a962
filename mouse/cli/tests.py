"""Commands that choose or run tests with no daemon."""

import re
from typing import TYPE_CHECKING

import click

from mouse.cli.common import (
    errors_as_report,
    finite,
    json_option,
    open_workspace,
    project_root,
    show,
)
from mouse.daemon.client import Client

if TYPE_CHECKING:
    from mouse.model.report import Report

_paths = click.argument("paths", nargs=-1, metavar="[PATH]...")
_since = click.option("--since", metavar="REF", help="For all that has changed since a git ref.")
_suite = click.option("--suite", "suites", multiple=True, help="Only this suite, by name or type.")

_PAUSE = r"\s*(\d{1,6}(?:\.\d*)?|\.\d+)\s*(ms|s)?\s*"


def _pauses(_: click.Context, __: click.Parameter, text: str | None) -> tuple[float, ...]:
    pauses = []
    for part in text.lower().split(",") if text else ():
        if not (match := re.fullmatch(_PAUSE, part)):
            raise click.BadParameter(f"{part!r} is no time; write it like 2, 0.5 or 500ms")
        pauses.append(float(match[1]) / (1000 if match[2] == "ms" else 1))
    return tuple(pauses)


@click.command()
@_paths
@_since
@_suite
@json_option
def affected(
    paths: tuple[str, ...], since: str | None, suites: tuple[str, ...], as_json: bool
) -> None:
    """Say what would run for the paths, or for git's uncommitted changes, and why."""
    from mouse.engine import oneshot
    from mouse.present.text import affected_text

    with open_workspace(project_root()) as workspace:
        found = oneshot.affected(workspace, oneshot.Order(paths=paths, since=since, suites=suites))
    click.echo(found.model_dump_json(indent=2) if as_json else affected_text(found))


@click.command()
@_paths
@click.option("--all", "everything", is_flag=True, help="Every test.")
@click.option("--only-failed", is_flag=True, help="What failed last time.")
@_since
@click.option("--filter", "name_filter", metavar="TEXT", help="Only tests with a matching name.")
@_suite
@click.option("--retries", type=click.IntRange(0, 10), help="How often a failure is tried again.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    callback=finite,
    metavar="S",
    help="For each attempt of a suite.",
)
@click.option(
    "--backoff",
    callback=_pauses,
    metavar="S[,S...]",
    help="Seconds to wait before each retry; `500ms` works too.",
)
@click.option("--confirm", is_flag=True, help="Show the plan, and on a terminal ask.")
@json_option
def run(
    paths: tuple[str, ...],
    everything: bool,
    only_failed: bool,
    since: str | None,
    name_filter: str | None,
    suites: tuple[str, ...],
    retries: int | None,
    timeout: float | None,
    backoff: tuple[float, ...],
    confirm: bool,
    as_json: bool,
) -> int:
    """Run the tests that the paths, or git's uncommitted changes, can reach."""
    import asyncio
    import signal
    from dataclasses import replace

    from mouse.cli.confirm import approves, with_last_word
    from mouse.cli.progress import Progress
    from mouse.engine import oneshot

    if everything + only_failed + bool(paths or since) > 1:
        raise click.UsageError("give one of --all, --only-failed, or paths and --since")
    root = project_root()
    order = oneshot.Order(
        paths=paths,
        since=since,
        # A filter alone says which tests are wanted, whatever has changed.
        everything=everything or bool(name_filter and not (paths or since or only_failed)),
        only_failed=only_failed,
        filter=name_filter,
        suites=suites,
        timeout_s=timeout,
        backoff_s=backoff,
        builds=everything or None,
    )
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with (
        errors_as_report(root, as_json=as_json),
        open_workspace(root, retries=retries) as workspace,
    ):

        def carry_out(order: oneshot.Order) -> "Report":
            is_alone = Client(root).pid is None
            return asyncio.run(oneshot.run(workspace, order, Progress(), is_alone=is_alone))

        if confirm and not approves(oneshot.affected(workspace, order)):
            return 3
        report = carry_out(order)
        failed_ones = replace(order, paths=(), since=None, everything=False, only_failed=True)
        decided = with_last_word(report, lambda: carry_out(failed_ones)) if confirm else report
    return show(decided, as_json=as_json) if decided else 1


COMMANDS = (affected, run)
