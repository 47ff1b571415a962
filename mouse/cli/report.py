"""`mouse report` and `mouse failure`, which show what is known and run nothing."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from blackboard.completion import files
from mouse.cli.common import chosen_format, format_option, json_option, open_workspace, project_root
from mouse.cli.completion import suite_names
from mouse.model.errors import MouseError
from mouse.present.formats import BY_SUFFIX, formatted

if TYPE_CHECKING:
    from mouse.engine.workspace.workspace import Workspace
    from mouse.model.report import Failure, Report


@click.command()
@click.argument("run", required=False)
@format_option
@json_option
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    shell_complete=files,
    help="Write it here; the suffix can say the format.",
)
def report(run: str | None, format_name: str | None, as_json: bool, output: str | None) -> None:
    """Report on a past run (its id, or `latest`), or on the project as it stands."""
    from mouse.engine.results.report_context import context_of, stored_run

    file = None if output in (None, "-") else Path(output or ".")
    by_suffix = file and BY_SUFFIX.get(file.suffix.lower())
    format_name = chosen_format(format_name, as_json=as_json, default=by_suffix or "text")
    with open_workspace(project_root()) as workspace:
        found = _last_known(workspace, format_name) if run is None else stored_run(workspace, run)
        gather = partial(context_of, workspace, found, with_history=format_name == "html")
        text = formatted(found, format_name, gather)
    if file:
        _write(file, text)
    else:
        click.echo(text.encode())


@click.command()
@click.argument("test", required=False)
@click.option("--suite", shell_complete=suite_names, help="If several suites have that test.")
def failure(test: str | None, suite: str | None) -> None:
    """Show one failure in full: that of a test's id or a part of it, or else the first."""
    from mouse.present.answers import of_failure
    from mouse.present.causes import causes_of
    from mouse.present.lookup import failure_named
    from mouse.present.untrusted import plain

    with open_workspace(project_root()) as workspace:
        status, latest = _last_known(workspace, "text"), workspace.runs.latest()
    # A run beside a daemon, or of a deferred suite, can leave the status as it was.
    for known in filter(None, (status, latest)):
        leads = (
            cause.lead
            for cause in causes_of(known, by_line=True)
            if suite in (None, cause.lead.suite)
        )
        if found := failure_named(test, suite, known.failures) if test else next(leads, None):
            click.echo(plain(of_failure(found, known)))
            return
    like = f" like {test!r}" if test else ""
    raise MouseError(f"no test{like} is known to fail", hint="`mouse wait` gives the verdict")


def known_failures(workspace: "Workspace") -> "list[Failure]":
    """First the one that `mouse failure` shows."""
    from mouse.present.causes import causes_of

    known = filter(None, (_last_known(workspace, "text"), workspace.runs.latest()))
    report = next((each for each in known if each.failures), None)
    causes = causes_of(report, by_line=True) if report else []
    return [failure for cause in causes for failure in (cause.lead, *cause.failures)]


def _last_known(workspace: "Workspace", format_name: str) -> "Report":
    from mouse.daemon.client import Client
    from mouse.engine.oneshot import last_known_status, load
    from mouse.model.report import StatusReport

    # JUnit lists the stored tests, which a daemon's provisional counts would not agree with.
    answer = format_name != "junit" and Client(workspace.root).ask("status", json=True)
    if not answer:
        return last_known_status(workspace)
    if format_name == "html":
        load(workspace)
    return StatusReport.model_validate_json(answer["text"])


def _write(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n", encoding="utf-8")
    except OSError as error:
        raise MouseError(
            f"cannot write {file}: {error.strerror}", hint="give -o a file that you can write"
        ) from None


COMMANDS = (report, failure)
