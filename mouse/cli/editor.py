"""Commands for editors: the language server, and the feed of results that it reads."""

from pathlib import Path

import click

from mouse.cli.common import open_workspace, project_root


@click.command()
@click.option("--stdio", is_flag=True, hidden=True)  # some editors always add it
@click.pass_obj
def lsp(directory: str | None, stdio: bool) -> None:
    """Serve results to an editor, as a language server on standard input and output."""
    from mouse.editor.server import serve

    serve(None if directory is None else project_root())


@click.command()
@click.option("--once", is_flag=True, help="Print what is known now, and start no daemon.")
def feed(once: bool) -> None:
    """Print each test's result and location as JSON lines, and then every change to them."""
    import asyncio

    from mouse.daemon.client import Client

    root = project_root()
    if once and Client(root).pid is None:
        _print_last_known(root)
    else:
        asyncio.run(_follow(root, once=once))


async def _follow(root: Path, *, once: bool) -> None:
    from contextlib import aclosing

    from mouse.daemon.server.messages import line_of
    from mouse.editor.feed import located_updates
    from mouse.editor.link import Link
    from mouse.model.feed import FeedUpdate

    link = Link(root)
    if not once:
        await link.start_daemon()
    async with aclosing(located_updates(root, link)) as updates:
        async for update in updates:
            click.echo(line_of(update), nl=False)
            if once:
                return
    click.echo(line_of(FeedUpdate(root=str(root))), nl=False)


def _print_last_known(root: Path) -> None:
    from mouse.daemon.server.messages import line_of
    from mouse.editor.results import Locations
    from mouse.engine.oneshot import last_known_status
    from mouse.engine.results.feed import ResultFeed

    with open_workspace(root) as workspace:
        update = ResultFeed(workspace).update(last_known_status(workspace), {})
    click.echo(line_of(Locations(root).added_to(update)), nl=False)


COMMANDS = (lsp, feed)
