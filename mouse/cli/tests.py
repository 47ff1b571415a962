"""Commands that choose or run tests with no daemon."""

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

_paths = click.argument("paths", nargs=-1, metavar="[PATH]...")
_since = click.option("--since", metavar="REF", help="For all that has changed since a git ref.")
_suite = click.option("--suite", "suites", multiple=True, help="Only this suite, by name or type.")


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
    as_json: bool,
) -> int:
    """Run the tests that the paths, or git's uncommitted changes, can reach."""
    import asyncio
    import signal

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
    )
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with (
        errors_as_report(root, as_json=as_json),
        open_workspace(root, retries=retries) as workspace,
    ):
        is_alone = Client(root).pid is None
        report = asyncio.run(oneshot.run(workspace, order, Progress(), is_alone=is_alone))
    return show(report, as_json=as_json)


COMMANDS = (affected, run)
