"""Commands that look into past runs."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from mouse.cli.common import json_option, open_workspace, project_root
from mouse.model.errors import MouseError

if TYPE_CHECKING:
    from mouse.model.report import Shape


@click.command()
@click.argument("test", required=False)
@click.option("--limit", type=click.IntRange(1, 10_000), default=20, help="How many; default 20.")
@json_option
def history(test: str | None, limit: int, as_json: bool) -> None:
    """List past runs, or the past results of a test, latest first."""
    from mouse.present.history import results_text, runs_text

    with open_workspace(project_root()) as workspace:
        if test is None:
            runs, trend = workspace.runs.recent(limit), workspace.coverage.trend()
            for run in runs:
                run.coverage = trend.get(run.run_id)
                run.evidence = workspace.folders.evidence_of(run.run_id)
            click.echo(_as_json("runs", runs) if as_json else runs_text(runs))
        elif results := workspace.history.results(test, limit):
            for result in results:
                result.evidence = workspace.folders.evidence_of(result.run_id)
            click.echo(_as_json("results", results) if as_json else results_text(results))
        else:
            raise MouseError(f"no test like {test!r} has run", hint="give its id, or a part of it")


@click.command()
@json_option
def flaky(as_json: bool) -> None:
    """List the tests that are known to be unstable, with the evidence."""
    from mouse.present.history import flaky_text

    with open_workspace(project_root()) as workspace:
        tests = workspace.history.flaky_tests()
    click.echo(_as_json("flaky_tests", tests) if as_json else flaky_text(tests))


def _as_json(name: str, items: "Sequence[Shape]") -> str:
    return json.dumps({name: [item.model_dump(mode="json") for item in items]}, indent=2)


COMMANDS = (history, flaky)
