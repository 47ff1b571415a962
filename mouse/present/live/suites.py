"""A line for each suite: its bar while it runs, and its last known result otherwise."""

import math

from rich.text import Text

from mouse.model.live import SuiteProgress
from mouse.model.report import SuiteReport
from mouse.present.live.state import ViewState
from mouse.present.live.styles import COLOURS, QUIET, ending, said
from mouse.present.phrases import results

_LONGEST_NAME = 24
_BAR_CELLS = 24
_ROOM_FOR_FIGURES = 28
_MARKS = {"pass": "✓", "fail": "✗", "error": "!", "unknown": "·"}


def suite_lines(state: ViewState, width: int) -> list[Text]:
    """Those that need attention come first only when there are many, so that lines stay put."""
    running = {progress.name: progress for progress in state.update.suites}
    suites = state.report.suites
    name_cells = _name_cells([suite.name for suite in suites], width)
    if len(suites) > 4:
        suites = sorted(suites, key=lambda s: (s.name not in running, s.status == "pass"))
    return [
        _progress_line(running[suite.name], name_cells, width)
        if suite.name in running
        else _last_known_line(state, suite, name_cells)
        for suite in suites
    ]


def progress_lines(suites: list[SuiteProgress], width: int) -> list[Text]:
    name_cells = _name_cells([suite.name for suite in suites], width)
    return [_progress_line(suite, name_cells, width) for suite in suites]


def _progress_line(suite: SuiteProgress, name_cells: int, width: int) -> Text:
    line = Text.assemble(("· ", QUIET), _name(suite.name, name_cells))
    if suite.state == "queued":
        return line.append("waiting its turn", QUIET)
    cells = min(_BAR_CELLS, width - line.cell_len - _ROOM_FOR_FIGURES)
    if cells >= 4 and (suite.total or suite.left_ms):
        filled = int(cells * _share(suite))
        line.append("━" * filled, "red" if suite.failed else "cyan")
        line.append("─" * (cells - filled) + "  ", QUIET)
    if suite.done:
        line.append(f"{suite.done:,}/{suite.total:,}  " if suite.total else f"{suite.done:,} run  ")
    if suite.failed:
        line.append(f"{suite.failed:,} failed  ", "red")
    return line.append(_time(suite), QUIET)


def _share(suite: SuiteProgress) -> float:
    if suite.state == "ended":
        return 1
    if suite.done:
        return suite.done / (suite.total or math.inf)
    return suite.elapsed_ms / (suite.elapsed_ms + suite.left_ms) if suite.left_ms else 0


def _time(suite: SuiteProgress) -> str:
    if suite.state == "ended":
        return "done"
    if suite.left_ms:
        return f"{_clock(math.ceil(suite.left_ms / 1000))} left"
    if suite.failed and suite.done == suite.total:
        return "finding out why"
    return f"{_clock(suite.elapsed_ms // 1000)} so far" if suite.elapsed_ms >= 1000 else "running"


def _clock(seconds: int) -> str:
    return f"{seconds} s" if seconds < 90 else f"{seconds // 60} min {seconds % 60:02} s"


def _last_known_line(state: ViewState, suite: SuiteReport, name_cells: int) -> Text:
    is_settled = state.report.verified in ("settled", "full") and not state.absence
    status = suite.status if is_settled or suite.status != "pass" else "unknown"
    if suite.name in state.report.deferred_suites:
        words = "not run on save"
    elif suite.build_status == "fail":
        words = "the build fails"
    elif suite.summary.total:
        words = results(state.report, suite)
    else:
        words = {"unknown": "not run yet", "error": "could not run"}.get(status, status)
    mark = f"{_MARKS[status]} ", QUIET if status == "unknown" else COLOURS[status]
    return Text.assemble(mark, _name(suite.name, name_cells), (words, QUIET))


def _name_cells(names: list[str], width: int) -> int:
    return min(_LONGEST_NAME, width // 3, max((said(name).cell_len for name in names), default=0))


def _name(name: str, cells: int) -> Text:
    text = ending(said(name), cells)
    return text.append(" " * (cells + 2 - text.cell_len))
