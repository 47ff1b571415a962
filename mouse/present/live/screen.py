"""Fits the view's parts to a terminal of any size."""

from rich.text import Text

from mouse.present.live.failures import failure_lines, list_lines, trace_lines, wrapped
from mouse.present.live.headline import context_line, coverage_line, focus_line, headline
from mouse.present.live.places import Places
from mouse.present.live.state import Entry, ViewState
from mouse.present.live.styles import QUIET, said
from mouse.present.live.suites import suite_lines
from mouse.present.phrases import not_checked

_WIDEST = 120  # past this, the eye has too far to go
_ROOMY_LINES = 16
_FEWEST_LINES_FOR_ALL_PARTS = 9
_FEWEST_LINES_FOR_THE_FOCUS = 3


def screen_lines(state: ViewState, places: Places, columns: int, height: int) -> list[Text]:
    """Exactly `height` lines, none wider than `columns`."""
    margin = 1 if columns >= 60 else 0
    width = min(columns - 2 * margin, _WIDEST)
    entries = state.entries
    gap = [Text()] if height >= _ROOMY_LINES else []
    top = [*gap[: height >= 30], headline(state, width)]
    if state.report.focus and height >= _FEWEST_LINES_FOR_THE_FOCUS:
        top.append(focus_line(state.report.focus))
    if height >= _FEWEST_LINES_FOR_ALL_PARTS or not (entries or state.report.errors):
        top += [context_line(state, width), *gap, *_suites(state, width, max(1, height // 5)), *gap]
    has_keys = height >= 6 or ((state.is_typing or state.runner_args is not None) and height > 1)
    bottom = [*gap, _keys(state, entries, width)] if has_keys else []
    if gap:
        bottom[0] = _keys_for_tests(state, entries, width)
    room = height - len(top) - len(bottom)
    lines = top + (_body(state, entries, places, width, room) if room > 0 else [])
    lines = (lines + [Text()] * height)[: height - len(bottom)] + bottom
    lines = [Text.assemble(" " * margin, line, no_wrap=True) for line in lines]
    for line in lines:
        line.truncate(width + margin, overflow="ellipsis")
    return lines


def _suites(state: ViewState, width: int, most: int) -> list[Text]:
    lines = suite_lines(state, width)
    if len(lines) > most + 1:
        lines[most:] = [Text(f"  and {len(lines) - most} more suites", QUIET)]
    coverage = state.report.coverage
    return lines + ([coverage_line(coverage)] if coverage and coverage.figures else [])


def _body(
    state: ViewState, entries: list[Entry], places: Places, width: int, height: int
) -> list[Text]:
    errors, remarks = _errors(state, places, width), _remarks(state, width)
    if not entries:
        unmatched = [Text("No failure matches the filter.", QUIET)] if state.filter else []
        return unmatched + errors + remarks
    position = state.position(entries)
    if state.shows_trace:
        return trace_lines(entries[position], width, height)
    lines = errors[: height // 3]
    has_list = len(entries) > 1 and height - len(lines) >= 10
    # The list keeps its place as one steps through failures of different lengths.
    list_height = min(len(entries) + 3, (height - len(lines)) * 2 // 5) if has_list else 0
    room = height - len(lines) - (list_height and list_height + 1)
    detail = failure_lines(entries[position], places, state.report.changed_files, width, room)
    if has_list:
        detail += [Text()] * (min(room, 12) - len(detail))
        detail += [Text(), *list_lines(entries, position, width, list_height)]
    return [*lines, *detail, Text(), *remarks]


def _errors(state: ViewState, places: Places, width: int) -> list[Text]:
    lines = []
    for error in state.report.errors[:3]:
        lines += _marked("!", "magenta", error.message, width)
        if error.file:
            lines.append(
                Text.assemble(("  at ", QUIET), places.link(error.file, error.line, width))
            )
        lines += [*wrapped(error.context, width, QUIET)[:12], Text()]
    return lines


def _remarks(state: ViewState, width: int) -> list[Text]:
    report = state.report
    failed = {failure.test_id for failure in report.failures}
    lines = []
    for flaky in [each for each in report.flaky_candidates if each.test_id not in failed][:5]:
        lines += _marked("~", "yellow", f"{flaky.test_id} is flaky. {flaky.evidence}", width)
    for remark in [*report.warnings, *report.daemon.notes][:5]:
        lines += _marked("·", QUIET, remark, width, QUIET)
    if omitted := not_checked(report):
        lines += _marked("·", QUIET, omitted, width, QUIET)[:2]
    return lines


def _marked(mark: str, colour: str, text: str, width: int, style: str = "") -> list[Text]:
    first, *rest = wrapped(text, width, style)[:6] or [Text()]
    return [Text.assemble((mark, colour), first[1:]), *rest]


def _keys(state: ViewState, entries: list[Entry], width: int) -> Text:
    if state.is_typing:
        hint = "  enter keeps it, esc clears it", QUIET
        return Text.assemble(("/", "bold"), said(state.filter), (" ", "reverse"), hint)
    if state.runner_args is not None:
        prompt = "run it with: ", "bold"
        return Text.assemble(
            prompt, said(state.runner_args), (" ", "reverse"), ("  esc cancels", QUIET)
        )
    if state.notice:
        return said(state.notice, "yellow")
    keys = {"q": "quit", "a": "run all", "p": "resume" if state.is_paused else "pause"}
    if state.filter:
        keys["esc"] = f"clear /{state.filter[:12]}"
    if entries:
        keys["f"] = "rerun"
        if len(entries) > 1:
            keys["↑↓"] = f"{state.position(entries) + 1}/{len(entries)}"
        keys["enter"] = "back" if state.shows_trace else "trace"
        if len(entries) > 1 and not state.filter:
            keys["/"] = "filter"
    return _hints(keys, width)


def _keys_for_tests(state: ViewState, entries: list[Entry], width: int) -> Text:
    keys = {"F": "end focus"} if state.report.focus else {"F": "focus"} if entries else {}
    if entries:
        keys |= {
            "r": "run",
            "d": "debug",
            "o": "output",
            ":": "args",
            "u": "snapshots",
            "l": "callers",
        }
    elif state.report.focus or state.report.changed_files:
        keys["o"] = "output"
    return _hints(keys, width)


def _hints(keys: dict[str, str], width: int) -> Text:
    line = Text()
    for key, does in keys.items():
        hint_text = Text.assemble((key, "bold"), " ", said(does, QUIET), "  ")
        if line.cell_len + hint_text.cell_len - 2 <= width:
            line.append(hint_text)
    line.rstrip()
    return line
