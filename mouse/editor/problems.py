"""Failures and errors by the lines that they concern, which follow later edits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from mouse.editor.documents import Place
from mouse.editor.lines import Lines
from mouse.editor.results import Name, Results, name_of
from mouse.model.feed import FeedTest, FeedUpdate
from mouse.model.report import Failure, RunError

_MOST_BLAMED = 3


@dataclass(frozen=True, kw_only=True)
class Problem:
    test: FeedTest
    failure: Failure
    place: Place  # of the assertion
    blamed: list[Place]  # edited lines
    raised: Place | None  # if that is elsewhere

    @property
    def places(self) -> list[Place]:
        return [self.place, *self.blamed, *filter(None, [self.raised])]


class Problems:
    def __init__(self, results: Results, read: Callable[[str], Lines]) -> None:
        self._results = results
        self._read = read
        self.failures: dict[Name, Problem] = {}
        self.errors: list[tuple[RunError, Place]] = []

    def take(self, update: FeedUpdate) -> None:
        """After the results have. A line number counts in the files as they were tested."""
        read = cache(self._read)
        for test in update.tests:
            earlier = self.failures.get(name_of(test)) if update.is_outdated(test) else None
            tested = {place.file: place.lines for place in earlier.places} if earlier else {}
            if test.failure and test.failure.file:
                self.failures[name_of(test)] = _problem(test, test.failure, tested, read)
        self.failures = {n: each for n, each in self.failures.items() if n in self._results.failing}
        placed = [error for error in update.errors if error.file]
        if placed != [error for error, _ in self.errors]:
            self.errors = [(e, Place(e.file, e.line or 1, read(e.file))) for e in placed if e.file]

    def in_file(self, file: str) -> Iterator[tuple[Problem, Place]]:
        """Those whose assertion, or a blamed line, is there."""
        for problem in self.failures.values():
            places = (problem.place, *problem.blamed)
            yield from ((problem, place) for place in places if place.file == file)


def _problem(
    test: FeedTest, failure: Failure, tested: dict[str, Lines], read: Callable[[str], Lines]
) -> Problem:
    def place(file: str, line: int) -> Place:
        return Place(file, line, tested[file] if file in tested else read(file))

    own = failure.file, failure.line or 1
    file, _, line = (failure.raised_at or "").rpartition(":")
    blamed = _blamed(failure)
    is_elsewhere = line.isdecimal() and (file, int(line)) not in (own, *blamed)
    return Problem(
        test=test,
        failure=failure,
        place=place(*own),
        blamed=[place(*each) for each in blamed],
        raised=place(file, int(line)) if is_elsewhere else None,
    )


def _blamed(failure: Failure) -> list[tuple[str, int]]:
    """The likeliest line of each edited file. In the test's own file, the assertion says enough."""
    lines: dict[str, int] = {}
    for change in sorted(failure.related_changes, key=lambda each: each.place != failure.raised_at):
        if change.line and (change.file != failure.file or change.place == failure.raised_at):
            lines.setdefault(change.file, change.line)
    return [each for each in lines.items() if each != (failure.file, failure.line)][:_MOST_BLAMED]
