"""Mouse's samples beside its peers', as figures and as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from benchmarks.stats import Sample, Spread, spread, table

MOUSE = "mouse"


@dataclass(frozen=True, kw_only=True)
class Summary:
    first_failure: Spread | None
    verdict: Spread | None
    median_tests_run: float
    # Edits for which the tool reported no failure; they are not in `first_failure`.
    missed: int


@dataclass(frozen=True, kw_only=True)
class Ratio:
    """How many times sooner Mouse was than a peer."""

    peer: str
    median: float
    p95: float


@dataclass(frozen=True, kw_only=True)
class Comparison:
    tools: dict[str, Summary]
    # Against each peer, the fastest first.
    first_failure: list[Ratio]
    verdict: list[Ratio]

    def __str__(self) -> str:
        rows = [("", "first failure", "p95", "verdict", "p95", "tests run", "missed")]
        for tool, summary in self.tools.items():
            times = (*_cells(summary.first_failure), *_cells(summary.verdict))
            rows.append((tool, *times, f"{summary.median_tests_run:.0f}", str(summary.missed)))
        measures = {"First failure": self.first_failure[:1], "Likely verdict": self.verdict}
        sentences = [
            f"{measure}: Mouse is {ratio.median:.1f} times as quick as {ratio.peer} "
            f"({ratio.p95:.1f} at the 95th percentile)"
            for measure, ratios in measures.items()
            for ratio in ratios
        ]
        return "\n".join([table(rows), *sentences])


def compare(samples: Mapping[str, Sequence[Sample]]) -> Comparison:
    """Sum up each tool's samples, given by its label, with Mouse's under `MOUSE`."""
    tools = {
        tool: Summary(
            first_failure=spread(sample.first_failure_s for sample in own),
            verdict=spread(sample.verdict_s for sample in own),
            median_tests_run=median(sample.tests_run for sample in own),
            missed=sum(sample.first_failure_s is None for sample in own),
        )
        for tool, own in samples.items()
    }
    return Comparison(
        tools=tools,
        first_failure=_ratios({tool: summary.first_failure for tool, summary in tools.items()}),
        verdict=_ratios({tool: summary.verdict for tool, summary in tools.items()}),
    )


def _ratios(spreads: Mapping[str, Spread | None]) -> list[Ratio]:
    mouse = spreads.get(MOUSE)
    if not mouse:
        return []
    ratios = (
        Ratio(peer=tool, median=times.median_s / mouse.median_s, p95=times.p95_s / mouse.p95_s)
        for tool, times in spreads.items()
        if times and tool != MOUSE
    )
    return sorted(ratios, key=lambda ratio: ratio.median)


def _cells(times: Spread | None) -> tuple[str, str]:
    if times is None:
        return ("-", "-")
    return (f"{times.median_s * 1000:.0f} ms", f"{times.p95_s * 1000:.0f} ms")
