"""What one tool did about one edit, and how many such samples are summed up and shown."""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Seconds from a save. A time is None where the tool never got that far."""

    first_failure_s: float | None
    verdict_s: float | None
    tests_run: int


@dataclass(frozen=True, kw_only=True)
class Spread:
    median_s: float
    p95_s: float


def spread(times_s: Iterable[float | None]) -> Spread | None:
    """Sum up the times that were measured, if any were."""
    ordered = sorted(time_s for time_s in times_s if time_s is not None)
    if not ordered:
        return None
    # Nearest rank: the percentile is a time that was really seen.
    p95_s = ordered[math.ceil(len(ordered) * 95 / 100) - 1]
    return Spread(median_s=statistics.median(ordered), p95_s=p95_s)


@dataclass(frozen=True, kw_only=True)
class Pairing:
    """Mouse and a peer, timed in turn."""

    mouse: Spread
    peer: Spread

    @classmethod
    def of(cls, pairs_s: Sequence[tuple[float, float]]) -> "Pairing":
        mouse, peer = (spread(times_s) for times_s in zip(*pairs_s, strict=True))
        assert mouse and peer
        return cls(mouse=mouse, peer=peer)

    def cells(self) -> tuple[str, ...]:
        times_s = self.mouse.median_s, self.mouse.p95_s, self.peer.median_s, self.peer.p95_s
        ratio = self.mouse.median_s / self.peer.median_s
        return *(f"{time_s * 1000:.0f} ms" for time_s in times_s), f"{ratio:.2f}"


def timed(action: Callable[[], object]) -> float:
    began = time.monotonic()
    action()
    return time.monotonic() - began


def table(rows: Sequence[Sequence[str]]) -> str:
    """Align rows of cells: the first column to the left, the figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
