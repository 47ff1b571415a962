"""What `mouse run` says on standard error while it works."""

import click

from mouse.engine.meters import Meter
from mouse.model.events import FailureSeen, WaveStarted
from mouse.present.phrases import counted, duration, printable
from mouse.present.text import HOW_TO_NARROW, MANY_TESTS


class Progress:
    def metered(self, meters: list[Meter]) -> None:
        pass

    def started(self, wave: WaveStarted) -> None:
        if wave.test_count:
            about = f"{counted(wave.test_count, 'test')}, about {duration(wave.estimated_time_ms)}"
            click.echo(f"running {about}", err=True)
        if wave.test_count > MANY_TESTS:
            click.echo(HOW_TO_NARROW, err=True)

    def failed(self, failure: FailureSeen) -> None:
        click.echo(printable(f"failed {failure.failure.test_id}"), err=True)

    def waiting_for(self, suite: str) -> None:
        click.echo(printable(f"waiting for another run of {suite} to end"), err=True)
