"""Completions that the shell works out itself, for Click's `shell_complete`."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def folders(context: click.Context, option: click.Parameter, typed: str) -> "list[CompletionItem]":
    return click.Path(file_okay=False).shell_complete(context, option, typed)


files = click.Path().shell_complete
