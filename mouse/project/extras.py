"""How to add one of Mouse's optional extras."""

import os
import shlex
import sys
from pathlib import Path

from mouse.project.installers import pip_install


def how_to_install(extra: str) -> str:
    """By path, since Mouse is installed from its checkout."""
    pip = pip_install(Path(sys.executable), os.environ)
    checkout = Path(__file__).parents[2]
    if (checkout / "pyproject.toml").exists():
        return f"run `{pip} -e {shlex.quote(f'{checkout}[{extra}]')}`"
    return f"in Mouse's checkout, run `pipx install --force '.[{extra}]'` or `{pip} '.[{extra}]'`"
