"""Coverage in words."""

from collections.abc import Iterator
from itertools import groupby

from mouse.model.report import Coverage
from mouse.present.phrases import listed

_FILES_SHOWN = 10
_RANGES_SHOWN = 8


def line_ranges(lines: list[int]) -> list[str]:
    """Such as `3` and `7-9`."""
    runs = groupby(enumerate(lines), key=lambda pair: pair[1] - pair[0])
    spans = ([line for _, line in run] for _, run in runs)
    return [f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans]


def coverage_lines(coverage: Coverage, *, in_full: bool) -> Iterator[str]:
    figures = ", ".join(f"{value:.1f}% of {name}" for name, value in coverage.figures.items())
    verdict = "meets" if coverage.meets_threshold else "below"
    yield f"coverage: {figures} ({verdict} {coverage.threshold:g}%)"
    files = coverage.uncovered_files if in_full else []
    for file in files[:_FILES_SHOWN]:
        ranges = listed(line_ranges(file.uncovered_lines), _RANGES_SHOWN)
        yield f"  {file.line_coverage:5.1f}%  {file.file}: {ranges}"
    yield from _rest(len(files))
    if coverage.uncovered_changes:
        yield "changed lines that no test runs:"
    for change in coverage.uncovered_changes[:_FILES_SHOWN]:
        yield f"  {change.file}:{listed(line_ranges(change.lines), _RANGES_SHOWN)}"
    yield from _rest(len(coverage.uncovered_changes))


def _rest(count: int) -> Iterator[str]:
    if count > _FILES_SHOWN:
        yield f"  and {count - _FILES_SHOWN:,} more; --json has them all"
