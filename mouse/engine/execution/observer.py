"""Whoever hears of a wave while it runs."""

import secrets
import time
from typing import Protocol

from mouse.engine.execution.progress import Meter
from mouse.model.events import FailureSeen, WaveStarted


class Audience(Protocol):
    def metered(self, meters: list[Meter]) -> None:
        """A wave is about to begin, and these will count its tests."""

    def started(self, wave: WaveStarted) -> None: ...

    def failed(self, failure: FailureSeen) -> None: ...

    def waiting_for(self, suite: str) -> None:
        """Another process is running the suite."""


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"
