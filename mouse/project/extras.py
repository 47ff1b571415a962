"""How to add one of Mouse's optional extras."""

import shlex
import sys
from pathlib import Path


def how_to_install(extra: str) -> str:
    """By path, since Mouse is installed from its checkout."""
    pip = f"{shlex.quote(sys.executable)} -m pip install"
    checkout = Path(__file__).parents[2]
    if (checkout / "pyproject.toml").exists():
        return f"run `{pip} -e {shlex.quote(f'{checkout}[{extra}]')}`"
    return f"in Mouse's checkout, run `pipx install --force '.[{extra}]'` or `{pip} '.[{extra}]'`"
