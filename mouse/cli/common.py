"""What several commands share."""

import math
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from blackboard.location import resolve_project
from mouse.model.errors import MouseError

if TYPE_CHECKING:
    from mouse.engine.workspace import Workspace
    from mouse.model.report import Report

json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")


def finite(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    """A range lets `nan` and `inf` through."""
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("give a number of seconds")
    return value


def project_root() -> Path:
    return resolve_project(click.get_current_context().obj)


def open_workspace(root: Path, **flags: object) -> "closing[Workspace]":
    from mouse.engine.workspace import Workspace

    given = {name: value for name, value in flags.items() if value is not None}
    return closing(Workspace(root, os.environ, given))


def show(report: "Report", *, as_json: bool) -> int:
    """Print a report, and return its exit code."""
    from mouse.engine.standing import exit_code
    from mouse.present.text import rendered

    click.echo(rendered(report, as_json=as_json))
    return exit_code(report)


@contextmanager
def errors_as_report(root: Path, *, as_json: bool, is_status: bool = False) -> Iterator[None]:
    """A program that asked for JSON gets JSON, also when it is an error."""
    try:
        yield
    except MouseError as error:
        if as_json:
            from mouse.model.report import Report, RunError, StatusReport

            shape = StatusReport if is_status else Report
            report = shape(run_id=None, root=str(root), status="error", errors=[RunError.of(error)])
            click.echo(report.model_dump_json(indent=2))
        raise
