"""The geometry of the HTML report's pictures. Its template does the drawing."""

from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import NamedTuple
from unicodedata import east_asian_width

from mouse.model.history import PastRun
from mouse.model.report import Failure, Summary
from mouse.present.untrusted import plain

NODE_WIDTH, NODE_HEIGHT = 200, 44
CHART_HEIGHT = 80

_COLUMN, _ROW = 244, 56
_NAME_COLUMNS, _NOTE_COLUMNS = 24, 27
_MOST_PATHS = 30
_THINNEST = 3.0


@dataclass
class Node:
    path: str
    column: int
    row: int = 0
    line: int | None = None
    is_changed: bool = False
    failures: int = 0

    @property
    def x(self) -> int:
        return self.column * _COLUMN + 1

    @property
    def y(self) -> int:
        return self.row * _ROW + 1

    @property
    def label(self) -> str:
        name = self.path.rpartition("/")[2] + (f":{self.line}" if self.line else "")
        return _end_of(name, _NAME_COLUMNS)

    @property
    def note(self) -> str:
        notes = ["changed"] * self.is_changed + [f"{self.failures} failing"] * bool(self.failures)
        said = ", ".join(notes)
        folder = _end_of(self.path.rpartition("/")[0], _NOTE_COLUMNS - len(f"{said} · "))
        return " · ".join(filter(None, (said, folder)))


class Edge(NamedTuple):
    start: Node
    end: Node
    is_import: bool

    @property
    def curve(self) -> str:
        x, y = self.start.x + NODE_WIDTH, self.start.y + NODE_HEIGHT // 2
        to_x, to_y = self.end.x - 2, self.end.y + NODE_HEIGHT // 2
        bend = (x + to_x) // 2
        return f"M{x} {y}C{bend} {y} {bend - 6} {to_y} {to_x - 6} {to_y}H{to_x}"


class Picture(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    width: int
    height: int


class Bar(NamedTuple):
    run: PastRun
    summary: Summary
    failed: float  # heights
    others: float
    time: float


def path_of(failure: Failure) -> list[str]:
    """With no chain of imports, only its two ends are known."""
    if failure.import_chain or not (failure.related_changes and failure.file):
        return failure.import_chain
    return list(dict.fromkeys([failure.related_changes[0].file, failure.file]))


def pictures_of(failures: list[Failure]) -> list[Picture]:
    """One for each changed file, since a tree can be drawn without lines that cross."""
    by_change: dict[str, dict[tuple[str, ...], list[Failure]]] = {}
    paths: set[tuple[str, ...]] = set()
    for failure in failures:
        path = tuple(path_of(failure) if failure.classification == "real_failure" else ())
        if path and (path in paths or len(paths) < _MOST_PATHS):
            paths.add(path)
            by_change.setdefault(path[0], {}).setdefault(path, []).append(failure)
    return list(map(_tree, by_change.values()))


def bars_of(runs: list[tuple[PastRun, Summary]]) -> list[Bar]:
    most = max((summary.total for _, summary in runs), default=0) or 1
    longest = max((summary.duration_ms for _, summary in runs), default=0) or 1
    bars = []
    for run, summary in runs:
        whole = max(_THINNEST, CHART_HEIGHT * summary.total / most)
        failed = whole * summary.failed / summary.total if summary.total else 0
        if summary.failed or run.status != "pass":
            failed = max(_THINNEST, failed)  # or one failure in a thousand would not show
        time = max(1.0, CHART_HEIGHT * summary.duration_ms / longest)
        bars.append(Bar(run, summary, round(failed, 1), round(whole - failed, 1), round(time, 1)))
    return bars


def _tree(paths: dict[tuple[str, ...], list[Failure]]) -> Picture:
    nodes: dict[tuple[str, ...], Node] = {}
    edges = []
    row, previous = -1, None
    for path in sorted(paths):
        lead = paths[path][0]
        row += previous is None or path[: len(previous)] != previous
        for length in range(1, len(path) + 1):
            if path[:length] not in nodes:
                node = nodes[path[:length]] = Node(path[length - 1], length - 1, row)
                if length > 1:
                    edges.append(Edge(nodes[path[: length - 1]], node, bool(lead.import_chain)))
        root = nodes[path[:1]]
        lines = (change.line for change in lead.related_changes if change.file == root.path)
        root.is_changed, root.line = True, root.line or next(lines, None)
        nodes[path].failures, previous = len(paths[path]), path
    width = max(node.x for node in nodes.values()) + NODE_WIDTH + 1
    return Picture(list(nodes.values()), edges, width, row * _ROW + NODE_HEIGHT + 2)


def _end_of(text: str, columns: int) -> str:
    """SVG neither wraps nor clips a text."""
    text = " ".join(plain(text).split())
    widths = accumulate(1 + (east_asian_width(each) in "WF") for each in reversed(text))
    fitting = sum(1 for _ in takewhile(lambda width: width <= columns, widths))
    return text if fitting == len(text) else f"…{text[len(text) - fitting + 1 :]}"
