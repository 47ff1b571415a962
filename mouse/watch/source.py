"""What the watcher asks of a source of file events."""

from collections.abc import Callable, Sequence
from typing import Protocol

from mouse.watch.batching import Step

EVERYTHING = "."

PathEvent = tuple[str, Step]
Report = Callable[[Sequence[PathEvent]], None]


class Source(Protocol):
    """Reports steps on tracked paths from its own thread. Reporting none means: check my health."""

    def start(self) -> None:
        """Return once events are taken. Raises OSError at a limit of the system."""

    def refresh(self) -> None:
        """Make the watches follow what the tree tracks now."""

    def flush(self) -> bool:
        """Report every event up to now before returning. False if that cannot be promised."""

    def is_healthy(self) -> bool: ...

    def stop(self) -> None: ...
