"""Follows a daemon that is already running, in plain lines."""

import signal
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import click

from mouse.cli.link import Link
from mouse.daemon.client import Client
from mouse.model.live import ViewUpdate
from mouse.model.report import StatusReport
from mouse.present.live.plain import plain_lines
from mouse.present.live.state import ViewState


def follow(root: Path, *, bell: bool) -> None:
    """Each fact is said when it becomes true."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    state = ViewState(report=StatusReport(run_id=None, root=str(root), status="unknown"))
    said: set[str] = set()
    with suppress(KeyboardInterrupt):
        for update in _updates(Client(root)):
            if state.take(update) and bell:
                click.echo("\a", nl=False)
            lines = plain_lines(state)
            for line in lines:
                if line not in said:
                    click.echo(f"{time.strftime('%H:%M:%S')} {line}")
            said = set(lines)
        click.echo("Mouse has stopped.", err=True)


def _updates(client: Client) -> Iterator[ViewUpdate]:
    """A daemon that starts afresh drops its links, and keeps its pid."""
    pid = client.pid
    while client.pid == pid and (link := Link(client)).is_open:
        with closing(link):
            while link.is_open:
                yield from link.updates()
