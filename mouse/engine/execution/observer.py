"""Whoever hears of a run while it runs."""

import secrets
import time
from typing import Protocol

from mouse.engine.execution.progress import Meter
from mouse.model.events import FailureSeen, RunStarted


class RunObserver(Protocol):
    def metered(self, meters: list[Meter]) -> None:
        """A run is about to begin, and these will count its tests."""

    def started(self, event: RunStarted) -> None: ...

    def failed(self, failure: FailureSeen) -> None: ...

    def waiting_for(self, suite: str) -> None:
        """Another process is running the suite."""


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"
