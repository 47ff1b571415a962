"""The command that asks a language model about failures."""

import os

import click

from mouse.cli.common import json_option, open_workspace, project_root


@click.command()
@click.argument("test", required=False)
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and send nothing.")
@json_option
def explain(test: str | None, dry_run: bool, as_json: bool) -> None:
    """Explain the known failures, with a language model if one is set up."""
    from mouse.engine.diagnosis.consultation import of_known_failures
    from mouse.present.explanation import explanation_text, preview_text

    with open_workspace(project_root()) as workspace:
        consultation = of_known_failures(workspace, os.environ, test)
    if dry_run:
        preview = consultation.preview()
        click.echo(preview.model_dump_json(indent=2) if as_json else preview_text(preview))
    else:
        found = consultation.explanation(announce)
        click.echo(found.model_dump_json(indent=2) if as_json else explanation_text(found))


def announce(line: str) -> None:
    from mouse.present.phrases import printable

    click.echo(printable(line), err=True)


COMMANDS = (explain,)
