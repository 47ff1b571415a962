"""Says which of the project's HTTP routes pass, fail or have no test."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from mouse.model.outcomes import WHOLE_COMMAND
from mouse.model.records import Record
from mouse.model.report import Report, RouteResult
from mouse.model.routes import Operation
from mouse.model.sources import Snapshot
from mouse.project.openapi import Specifications
from mouse.project.threads import in_thread

if TYPE_CHECKING:
    from mouse.impact.routes import RouteMatcher

_ORDER = ("fail", "untested", "skipped", "pass")


class Routing:
    def __init__(self, root: Path) -> None:
        self._specifications = Specifications(root)
        self._generation: int | None = None
        self._operations: list[Operation] = []
        self._warnings: list[str] = []
        self._matcher: RouteMatcher | None = None

    async def read(self, files: Snapshot, generation: int) -> None:
        """Around cold runs only, so that no likely run waits for it."""
        if generation == self._generation:
            return
        operations, self._warnings = await in_thread(self._specifications.read, dict(files))
        self._generation = generation
        if operations != self._operations:
            from mouse.impact.routes import RouteMatcher

            self._operations, self._matcher = operations, RouteMatcher(operations)

    def fill(self, report: Report, records: Iterable[Record], *, has_every_test: bool) -> None:
        report.warnings += [warning for warning in self._warnings if warning not in report.warnings]
        if self._matcher is None:
            return
        tests: defaultdict[str, list[Record]] = defaultdict(list)
        for record in records:
            is_a_test = record.key not in (record.file, WHOLE_COMMAND)
            has_every_test &= is_a_test  # or there are tests in it that were never named
            route = self._matcher.route_of(_name_of(record)) if is_a_test else None
            if record.finding:
                record.finding.failure.route = route
            if route:
                tests[route].append(record)
        results = [
            RouteResult(route=route, status=_status(tests[route]), tests=len(tests[route]))
            for route in dict.fromkeys(operation.route for operation in self._operations)
            if has_every_test or route in tests
        ]
        report.routes = sorted(results, key=lambda result: _ORDER.index(result.status))


def _name_of(record: Record) -> str:
    return record.test_id.removeprefix(record.file)


def _status(records: list[Record]) -> Literal["pass", "fail", "skipped", "untested"]:
    if any(r.failed and not (r.finding and r.finding.tolerated) for r in records):
        return "fail"
    if any(record.passed or record.failed for record in records):
        return "pass"
    return "skipped" if records else "untested"
