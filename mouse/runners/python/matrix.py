"""Projects that test in several environments, with tox or nox.

Mouse does not choose one of those. Each holds a copy of the project as it was when it was
installed, so tests there could pass on old code.
"""

import os
from pathlib import Path
from typing import NamedTuple

from mouse.model.outcomes import Omission
from mouse.project.interpreter import folders_up_to
from mouse.project.manifests import table_in
from mouse.project.python_managers import is_environment
from mouse.runners.protocol import RunnerContext
from mouse.runners.reading import text_of


class Matrix(NamedTuple):
    tool: str
    file: str  # from the root


def matrix_of(context: RunnerContext) -> Matrix | None:
    for folder in folders_up_to(context.root, context.suite.directory):
        signs = (
            ("tox", "tox.ini", "[testenv" in text_of(folder / "tox.ini")),
            ("tox", "tox.toml", os.path.isfile(folder / "tox.toml")),
            ("tox", "setup.cfg", "[tox:tox]" in text_of(folder / "setup.cfg")),
            ("tox", "pyproject.toml", table_in(folder / "pyproject.toml", "tool", "tox")),
            ("nox", "noxfile.py", os.path.isfile(folder / "noxfile.py")),
        )
        for tool, name, is_there in signs:
            if is_there:
                return Matrix(tool, os.path.relpath(folder / name, context.root))
    return None


def omissions(context: RunnerContext, python: Path) -> list[Omission]:
    if not (matrix := matrix_of(context)):
        return []
    prefix = python.parent.parent
    place = prefix if is_environment(prefix) else python
    shown = place.relative_to(context.root) if place.is_relative_to(context.root) else place
    what = f"{matrix.tool}'s environments in {matrix.file}"
    return [Omission(what=what, why=f"the tests run only in {shown}")]


def advice(context: RunnerContext, python: Path) -> str | None:
    """How to get an environment for development, where the project has none."""
    matrix = matrix_of(context)
    if not matrix or context.python or is_environment(python.parent.parent):
        return None
    if context.installer(python).sync:
        return None
    make = "run `tox devenv .venv`" if matrix.tool == "tox" else "make a .venv with `-e .` in it"
    return f"Mouse does not use {matrix.tool}'s environments, so {make}"
