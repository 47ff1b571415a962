"""`mouse mcp`."""

import shlex
import sys
from pathlib import Path

import click

from mouse.cli.common import project_root
from mouse.model.errors import MouseError


@click.command()
def mcp() -> None:
    """Serve Mouse's answers to a coding agent, as MCP tools on standard input and output."""
    root = project_root()
    try:
        from mouse.agents.server import serve
    except ImportError as error:
        raise MouseError(
            f"the MCP SDK is missing or too old ({error.msg})", hint=_how_to_install()
        ) from None
    serve(root)


def _how_to_install() -> str:
    pip = f"{shlex.quote(sys.executable)} -m pip install"
    checkout = Path(__file__).parents[2]
    if (checkout / "pyproject.toml").exists():
        return f"run `{pip} -e {shlex.quote(f'{checkout}[mcp]')}`"
    return f"in Mouse's checkout, run `pipx install --force '.[mcp]'` or `{pip} '.[mcp]'`"


COMMANDS = (mcp,)
