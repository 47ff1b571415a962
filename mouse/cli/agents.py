"""`mouse mcp`."""

import click

from mouse.cli.common import project_root
from mouse.model.errors import MouseError
from mouse.project.extras import how_to_install


@click.command()
def mcp() -> None:
    """Serve Mouse's answers to a coding agent, as MCP tools on standard input and output."""
    root = project_root()
    try:
        from mouse.agents.server import serve
    except ImportError as error:
        raise MouseError(
            f"the MCP SDK is missing or too old ({error.msg})", hint=how_to_install("mcp")
        ) from None
    serve(root)


COMMANDS = (mcp,)
