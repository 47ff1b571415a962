"""Commands that choose or run tests with no daemon."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from blackboard.completion import files
from mouse.cli.common import (
    chosen_format,
    errors_as_report,
    finite,
    format_option,
    is_screen,
    json_option,
    open_workspace,
    project_root,
    show,
)
from mouse.cli.fixing import runner_args_option, suites_option
from mouse.cli.recovery import again_if_repaired
from mouse.present.formats import DOCUMENTS

if TYPE_CHECKING:
    from mouse.engine.planning.plan import RunOptions
    from mouse.model.report import Report

_since = click.option("--since", metavar="REF", help="For all that has changed since a git ref.")

_STDOUT = 1
_NOT_IN_THE_FOREGROUND = frozenset({
    "record", "name_filter", "retries", "timeout", "backoff", "diagnose", "coverage", "threshold",
    "confirm", "request_file",
})  # fmt: skip
_PAUSE = r"\s*(\d{1,6}(?:\.\d*)?|\.\d+)\s*(ms|s)?\s*"


def _pauses(_: click.Context, __: click.Parameter, text: str | None) -> tuple[float, ...]:
    pauses = []
    for part in text.lower().split(",") if text else ():
        if not (match := re.fullmatch(_PAUSE, part)):
            raise click.BadParameter(f"{part!r} is no time; write it like 2, 0.5 or 500ms")
        pauses.append(float(match[1]) / (1000 if match[2] == "ms" else 1))
    return tuple(pauses)


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH | FILE:LINE]...", shell_complete=files)
@_since
@suites_option
@json_option
def affected(
    paths: tuple[str, ...], since: str | None, suites: tuple[str, ...], as_json: bool
) -> None:
    """Say what would run for the paths, or for git's uncommitted changes, and why.

    FILE:LINE gives the tests that execute that line's function.
    """
    from mouse.engine import oneshot
    from mouse.engine.planning.plan import RunOptions
    from mouse.present.text import affected_text

    with open_workspace(project_root()) as workspace:
        found = oneshot.affected(workspace, RunOptions(paths=paths, since=since, suites=suites))
    click.echo(found.model_dump_json(indent=2) if as_json else affected_text(found))


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH | TEST_ID]...", shell_complete=files)
@click.option("--all", "everything", is_flag=True, help="Every test.")
@click.option("--record", is_flag=True, help="With --all: also record every test's inputs.")
@click.option("--only-failed", is_flag=True, help="What failed last time.")
@_since
@click.option("--filter", "name_filter", metavar="TEXT", help="Only tests with a matching name.")
@suites_option
@click.option("--skip-manual", is_flag=True, help="Leave out manual suites, even with --all.")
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
@click.option("--diagnose", is_flag=True, help="Ask a language model about the failures.")
@click.option("--coverage", is_flag=True, help="Run every test, and measure coverage.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 100),
    callback=finite,
    metavar="PERCENT",
    help="The least coverage that passes; implies --coverage.",
)
@click.option("--confirm", is_flag=True, help="Show the plan, and on a terminal ask.")
@click.option(
    "--request",
    "request_file",
    metavar="FILE",
    shell_complete=files,
    help="YAML or JSON; - is standard input.",
)
@runner_args_option
@click.option(
    "--show-output",
    is_flag=True,
    help="Run in this terminal, with the output and warnings of passing tests. No result is kept.",
)
@format_option
@json_option
def run(
    paths: tuple[str, ...],
    everything: bool,
    record: bool,
    only_failed: bool,
    since: str | None,
    name_filter: str | None,
    suites: tuple[str, ...],
    skip_manual: bool,
    retries: int | None,
    timeout: float | None,
    backoff: tuple[float, ...],
    diagnose: bool,
    coverage: bool,
    threshold: float | None,
    confirm: bool,
    request_file: str | None,
    arguments: tuple[str, ...] | None,
    show_output: bool,
    format_name: str | None,
    as_json: bool,
) -> int:
    """Run tests by id, or those that the paths, or git's uncommitted changes, can reach."""
    from mouse.cli.running import carry_out, requested
    from mouse.engine.planning.plan import RunOptions

    if everything + only_failed + bool(paths or since) > 1:
        raise click.UsageError("give one of --all, --only-failed, or paths and --since")
    if record and (not everything or name_filter or request_file):
        raise click.UsageError("--record goes with --all, and with no --filter or --request")
    if request_file and (only_failed or paths or since or suites):
        raise click.UsageError("a request runs whole suites, and says itself which")
    if skip_manual and (suites or request_file):
        raise click.UsageError("--skip-manual goes with no --suite or --request")
    format_name = chosen_format(
        format_name, as_json=as_json, default="json" if request_file else "text"
    )
    root = project_root()
    options = RunOptions(
        paths=paths,
        since=since,
        # A filter alone says which tests are wanted, whatever has changed.
        everything=everything or bool(name_filter and not (paths or since or only_failed)),
        only_failed=only_failed,
        filter=name_filter,
        suites=suites,
        skips_manual=skip_manual,
        retries=retries,
        timeout_s=timeout,
        backoff_s=backoff,
        builds=everything or None,
        coverage=coverage or threshold is not None,
        threshold=threshold,
        record=record,
    )
    if arguments is not None or show_output:
        return _in_the_foreground(
            root, options, arguments or (), format_name, shows_output=show_output
        )
    if request_file:
        with errors_as_report(root, format_name):
            root, options = requested(request_file, options)

    if record:
        click.echo("every test runs twice more after this run, to record its inputs", err=True)

    def attempt() -> "Report | int":
        with errors_as_report(root, format_name):
            return carry_out(root, options, confirm=confirm, diagnose=diagnose)

    report = again_if_repaired(attempt)  # here, since standard input gives a request only once
    if isinstance(report, int):
        return report
    if format_name in DOCUMENTS and not is_screen(_STDOUT):
        from mouse.present.text import report_text

        click.echo(report_text(report), err=True)  # or a CI job's log would not say why it failed
    return show(report, format_name)


def _in_the_foreground(
    root: Path,
    options: "RunOptions",
    arguments: tuple[str, ...],
    format_name: str,
    *,
    shows_output: bool,
) -> int:
    from mouse.cli.foreground import carry_out
    from mouse.engine import foreground, oneshot
    from mouse.engine.results.status import exit_code
    from mouse.model.foreground import ForegroundJob, Purpose
    from mouse.present.text import report_text

    context = click.get_current_context()
    for option in context.command.params:
        is_given = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        is_a_document = option.name == "format_name" and format_name not in ("text", "json")
        if is_given and (option.name in _NOT_IN_THE_FOREGROUND or is_a_document):
            raise click.UsageError(f"{option.opts[0]} goes with no --runner-args or --show-output")
    job = ForegroundJob(
        purpose=Purpose.SHOW_OUTPUT if shows_output else Purpose.RUN, arguments=arguments
    )
    with errors_as_report(root, format_name), open_workspace(root) as workspace:
        oneshot.load(workspace)
        tests = foreground.tests_for(workspace, options)
        report = carry_out(workspace, tests, job, to_stderr=format_name == "json")
    if format_name == "json":
        return show(report, format_name)
    if not tests:
        click.echo(report_text(report.model_copy(update={"warnings": []})))
    return exit_code(report)


COMMANDS = (affected, run)
