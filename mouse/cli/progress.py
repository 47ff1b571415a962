"""What `mouse run` says on standard error while it works."""

import asyncio
from typing import TYPE_CHECKING

import click

from mouse.cli.common import is_screen
from mouse.engine.execution.progress import Meter
from mouse.model.events import FailureSeen, RunStarted
from mouse.present.phrases import counted, duration, printable
from mouse.present.text import HOW_TO_NARROW, MANY_TESTS

if TYPE_CHECKING:
    from rich.live import Live

_STDERR = 2
_FIRST_BARS_AFTER_S = 0.5  # a quicker run needs none, and does not pay for importing Rich
_INTERVAL_S = 0.25


class Progress:
    """Plain lines, and on a terminal a bar for each suite, which is gone when the run ends."""

    def __init__(self) -> None:
        self._bars: Live | None = None
        self._drawing: asyncio.Task[None] | None = None  # cancelled when the event loop ends

    def metered(self, meters: list[Meter]) -> None:
        if self._drawing:
            self._drawing.cancel()
        if is_screen(_STDERR):
            self._drawing = asyncio.create_task(self._draw(meters))

    def started(self, event: RunStarted) -> None:
        if event.test_count:
            about = (
                f"{counted(event.test_count, 'test')}, about {duration(event.estimated_time_ms)}"
            )
            self._say(f"running {about}")
        if event.test_count > MANY_TESTS:
            self._say(HOW_TO_NARROW)

    def failed(self, failure: FailureSeen) -> None:
        self._say(f"failed {failure.failure.test_id}")

    def waiting_for(self, suite: str) -> None:
        self._say(f"waiting for another run of {suite} to end")

    def _say(self, line: str) -> None:
        if self._bars:
            self._bars.console.out(printable(line), highlight=False)
        else:
            click.echo(printable(line), err=True)

    async def _draw(self, meters: list[Meter]) -> None:
        await asyncio.sleep(_FIRST_BARS_AFTER_S)
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        from mouse.present.live.suites import progress_lines

        console = Console(stderr=True)
        self._bars = bars = Live(
            console=console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        try:
            with bars:
                while any(meter.state != "ended" for meter in meters):
                    lines = progress_lines([meter.read() for meter in meters], console.width)
                    bars.update(Text("\n", no_wrap=True).join(lines), refresh=True)
                    await asyncio.sleep(_INTERVAL_S)
        finally:
            self._bars = None
