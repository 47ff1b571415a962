"""What Tab offers beyond the names of commands and options."""

import os

import click

from blackboard.errors import BlackboardError
from blackboard.location import resolve_project
from mouse.model.errors import MouseError


def suite_names(context: click.Context, _option: click.Parameter, typed: str) -> list[str]:
    from mouse.project.settings import load_settings
    from mouse.project.tree import Tree
    from mouse.runners.detection import find_suites

    directory = context.find_root().params.get("directory")
    try:
        root = resolve_project(directory and os.path.expanduser(directory))
        settings = load_settings(root, os.environ)
        files = dict.fromkeys(Tree(root, *settings.bounds).paths(), "")
        suites = find_suites(root, settings, files)
    except (MouseError, BlackboardError):
        return []
    names = dict.fromkeys([*(suite.name for suite in suites), *(suite.type for suite in suites)])
    return [name for name in names if name.startswith(typed)]
