"""What several commands share."""

import math
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from blackboard.errors import BlackboardError
from blackboard.location import resolve_project
from mouse.cli.recovery import RepairedError, explained_errors
from mouse.cli.unexpected import unexpected_errors
from mouse.model.errors import MouseError
from mouse.present.formats import FORMATS
from mouse.project.names import checked_root

if TYPE_CHECKING:
    from mouse.engine.workspace.workspace import Workspace
    from mouse.model.evidence import ReportContext
    from mouse.model.report import Report

json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
format_option = click.option(
    "--format",
    "format_name",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="Of the report.",
)


def finite(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    """A range lets `nan` and `inf` through."""
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("give a number")
    return value


def is_screen(descriptor: int) -> bool:
    """Whether this is a terminal that can be drawn on, and is not another job's just now."""
    if not os.isatty(descriptor) or os.environ.get("TERM") in ("dumb", "unknown"):
        return False
    try:
        return os.tcgetpgrp(descriptor) == os.getpgrp()
    except OSError:
        return True  # it has no jobs


def project_root() -> Path:
    return checked_root(resolve_project(click.get_current_context().obj))


def open_workspace(root: Path, **flags: object) -> "closing[Workspace]":
    from mouse.engine.workspace.workspace import Workspace

    given = {name: value for name, value in flags.items() if value is not None}
    return closing(Workspace(root, os.environ, given))


def show(report: "Report", format_name: str) -> int:
    """Print a report, and return its exit code."""
    from mouse.engine.results.status import exit_code
    from mouse.present.formats import formatted

    def gather() -> "ReportContext":
        from mouse.engine.results.report_context import context_of

        with open_workspace(Path(report.root)) as workspace:
            return context_of(workspace, report, with_history=format_name == "html")

    text = formatted(report, format_name, gather)
    # Documents say that they are UTF-8, whatever the terminal is.
    click.echo(text if format_name == "text" else text.encode())
    return exit_code(report)


@contextmanager
def errors_as_report(root: Path, format_name: str, *, is_status: bool = False) -> Iterator[None]:
    """A program that asked for a format gets that format, also when it is an error."""
    try:
        with unexpected_errors(lambda: root), explained_errors(lambda: root):
            yield
    except RepairedError:
        raise  # the command is given again
    except (MouseError, BlackboardError) as error:
        if format_name != "text":
            from mouse.model.report import Report, RunError, StatusReport
            from mouse.present.formats import formatted

            errors = [RunError(type=getattr(error, "code", "crash"), message=str(error))]
            shape = StatusReport if is_status else Report
            report = shape(run_id=None, root=str(root), status="error", errors=errors)
            click.echo(formatted(report, format_name))
        raise


def chosen_format(format_name: str | None, *, as_json: bool, default: str = "text") -> str:
    if as_json and format_name not in (None, "json"):
        raise click.UsageError("give --json or --format, not both")
    return "json" if as_json else format_name or default
