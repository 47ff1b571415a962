"""Gives a project the runners and packages that `python -m tests.runners.environments` installs."""

import os
from pathlib import Path

from benchmarks.setups.model import Variables
from tests.runners import environments


def system(root: Path) -> Variables:
    return Variables()


def python(root: Path) -> Variables:
    """Mouse must find the environment by itself."""
    (root / ".venv").symlink_to(environments.location(environments.SET_UPS))
    path = f"{root}/.venv/bin{os.pathsep}{os.environ['PATH']}"
    return Variables(activated={"PATH": path, "VIRTUAL_ENV": f"{root}/.venv"})


def node(root: Path) -> Variables:
    """Each package is linked singly, so that what a tool writes in node_modules stays here."""
    (root / "node_modules").mkdir()
    for package in environments.node_modules().iterdir():
        if package.name == ".bin" or not package.name.startswith("."):
            (root / "node_modules" / package.name).symlink_to(package)
    return Variables(shared={"npm_config_update_notifier": "false"})
