"""What a coverage tool says of each file, and the sums of that."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from mouse.model.report import Coverage, UncoveredChange, UncoveredFile

FIGURES = ("statements", "branches", "functions", "lines")
_MOST_TALLIED = 100_000

Key = TypeVar("Key", bound=Hashable)
# Whether each thing ran, under a name that is the same in every run, such as its place.
Marks = dict[Hashable, bool]


@dataclass(kw_only=True)
class FileCoverage:
    """None is for what the tool does not measure."""

    lines: dict[int, bool]
    statements: Marks | None = None
    branches: Marks | None = None
    functions: Marks | None = None
    # The last line of each statement that goes on past the line on which it is counted.
    ends: dict[int, int] = field(default_factory=dict)
    # The tool's count of lines, where `lines` does not add up to it. Empty if it gives none.
    line_tally: Marks | None = None

    def marks(self, figure: str) -> Marks | None:
        if figure == "lines" and self.line_tally is not None:
            return self.line_tally or None
        marks: Marks | None = getattr(self, figure)
        return marks

    @property
    def uncovered_lines(self) -> list[int]:
        return sorted(line for line, ran in self.lines.items() if not ran)

    def unrun_among(self, lines: Iterable[int]) -> list[int]:
        unrun = {
            line
            for first in self.uncovered_lines
            for line in range(first, self.ends.get(first, first) + 1)
        }
        return sorted(line for line in unrun.intersection(lines) if not self.lines.get(line))

    def __or__(self, other: "FileCoverage") -> "FileCoverage":
        return FileCoverage(
            lines=_either(self.lines, other.lines),
            statements=_joined(self.statements, other.statements),
            branches=_joined(self.branches, other.branches),
            functions=_joined(self.functions, other.functions),
            ends=self.ends | other.ends,
            line_tally=_joined(self.line_tally, other.line_tally),
        )


# By file. A runner names files absolutely, or from its suite's folder.
Measurement = dict[str, FileCoverage]


def tallied(covered: int, total: int, place: Hashable = None) -> Marks:
    """For a tool that says how many ran at a place, and not which."""
    if total > _MOST_TALLIED:
        raise ValueError(f"no place holds {total} of anything")
    return {(place, number): number < covered for number in range(total)}


def merged(files: Iterable[tuple[str, FileCoverage]]) -> Measurement:
    whole: Measurement = {}
    for path, file in files:
        whole[path] = whole[path] | file if path in whole else file
    return whole


def summed(files: Measurement, threshold: float, changes: list[UncoveredChange]) -> Coverage:
    figures = {}
    for name in FIGURES:
        measured = [marks for file in files.values() if (marks := file.marks(name)) is not None]
        if measured:
            figures[name] = _percentage([ran for marks in measured for ran in marks.values()])
    uncovered = [
        UncoveredFile(
            file=path, line_coverage=_percentage(list(file.lines.values())), uncovered_lines=lines
        )
        for path, file in files.items()
        if (lines := file.uncovered_lines)
    ]
    coverage = Coverage(
        meets_threshold=False,
        delta_from_threshold=0,
        uncovered_files=sorted(uncovered, key=lambda each: (each.line_coverage, each.file)),
        uncovered_changes=changes,
    )
    return held_to(coverage.model_copy(update=figures), threshold)


def held_to(coverage: Coverage, threshold: float) -> Coverage:
    return coverage.model_copy(
        update={
            "threshold": float(threshold),
            "meets_threshold": coverage.lowest >= threshold,
            "delta_from_threshold": round(coverage.lowest - threshold, 1),
        }
    )


def _percentage(marks: list[bool]) -> float:
    """Only all of them make 100, however many there are."""
    return 100.0 if all(marks) else min(99.9, round(100 * sum(marks) / len(marks), 1))


def _either(one: Mapping[Key, bool], other: Mapping[Key, bool]) -> dict[Key, bool]:
    return {key: one.get(key, False) or other.get(key, False) for key in {**one, **other}}


def _joined(one: Marks | None, other: Marks | None) -> Marks | None:
    if one is None or other is None:
        return other if one is None else one
    if one.keys() == other.keys():
        return _either(one, other)
    # Two tools divide a file differently, and both lists together would count things twice.
    return max(one, other, key=lambda marks: sum(marks.values()))
