"""One failure in full, and the others as a list."""

import textwrap
from itertools import groupby
from typing import NamedTuple

from rich.text import Text

from mouse.present.excerpts import message_lines
from mouse.present.live.places import Places
from mouse.present.live.state import Entry
from mouse.present.live.styles import QUIET, ending, said, spread


class _Kind(NamedTuple):
    mark: str
    heading: str
    colour: str


_KINDS = {
    "real_failure": _Kind("✗", "Failing", "red"),
    "environment_issue": _Kind("!", "Environment", "magenta"),
    "flaky_candidate": _Kind("~", "Flaky", "yellow"),
}
_MESSAGE_LINES = 12


def failure_lines(
    entry: Entry, places: Places, changed: list[str], width: int, height: int
) -> list[Text]:
    """In at most `height` lines, for which the least telling go first."""
    failure = entry.failure

    def source(file: str, line: int | None) -> list[Text]:
        has_moved = entry.is_outdated and file in changed
        text = "" if has_moved else places.source(file, line)
        return [Text.assemble(("  │ ", QUIET), said(text))] if text else []

    def place(label: str, file: str, line: int | None) -> Text:
        return Text.assemble(
            (f"  {label} ", QUIET), places.link(file, line, width - 3 - len(label))
        )

    telling = "\n".join(message_lines(failure, _MESSAGE_LINES))
    message = [line for line in wrapped(telling, width) if line.plain.strip()]
    if len(message) > _MESSAGE_LINES:
        message[_MESSAGE_LINES - 1 :] = [Text("  …", QUIET)]
    # Each line has a rank, and the highest ranks give way.
    ranked = [(0, _title(entry, width))]
    ranked += [(1 if at == 0 else 4 if at < 3 else 8, line) for at, line in enumerate(message)]
    ranked += [(6, Text())]
    if failure.file:
        ranked += [(1, place("at", failure.file, failure.line))]
        ranked += [(3, line) for line in source(failure.file, failure.line)]
    for at, change in enumerate(failure.related_changes[:2]):
        ranked += [(9 if at else 2, place("changed", change.file, change.line))]
        ranked += [(9 if at else 3, line) for line in source(change.file, change.line)]
    is_real = failure.classification == "real_failure"
    why = failure.classification_reason + ("" if is_real else f" {failure.suggestion}")
    if failure.retry_results or not is_real:  # or there is nothing to say yet
        ranked += [(7, Text())]
        ranked += [(7 if is_real else 2, line) for line in wrapped(why, width, QUIET)]
    kept = sorted(sorted(range(len(ranked)), key=lambda at: ranked[at][0])[:height])
    return [ranked[at][1] for at in kept]


def trace_lines(entry: Entry, width: int, height: int) -> list[Text]:
    """The ends of the stack trace and of the output, and the command that runs the test."""
    failure = entry.failure
    command = wrapped(f"$ {failure.rerun_command}", width, "cyan")[: height // 4]
    room = max(0, height - 1 - len(command))
    output = wrapped(failure.output, width)[::-1][: max(0, room // 3 - 1)][::-1]
    output = output and [Text("  Output", QUIET), *output]
    trace = wrapped(failure.stack_trace or failure.error_message, width)
    trace = trace[::-1][: room - len(output)][::-1]
    return [_title(entry, width), *trace, *output, *command]


def list_lines(entries: list[Entry], position: int, width: int, height: int) -> list[Text]:
    """Under a heading for each class, scrolled to the one at `position`."""
    headings = list(map(_heading, entries))
    rows: list[tuple[Entry, int | None]] = []  # a heading has no number
    for _, group in groupby(enumerate(entries), key=lambda each: _heading(each[1])):
        members = list(group)
        rows += [(members[0][1], None), *((entry, at) for at, entry in members)]
    chosen = rows.index((entries[position], position))
    first = max(0, min(chosen - height // 2, len(rows) - height))
    lines = []
    for entry, at in rows[first : first + height]:
        if at is None:
            count = headings.count(_heading(entry))
            lines.append(Text.assemble((_heading(entry), "bold"), (f"  {count:,}", QUIET)))
        else:
            kind = _KINDS[entry.failure.classification]
            name = said(entry.failure.test_id, "" if at == position else QUIET)
            pointer = "▸ " if at == position else "  "
            lines.append(
                Text.assemble(pointer, (f"{kind.mark} ", kind.colour), ending(name, width - 4))
            )
    return lines


def wrapped(text: str, width: int, style: str = "") -> list[Text]:
    return [
        Text(f"  {part}", style)
        for line in text.strip("\n").splitlines()[-500:]
        for part in textwrap.wrap(said(line).plain, max(8, width - 2)) or [""]
    ]


def _heading(entry: Entry) -> str:
    heading = _KINDS[entry.failure.classification].heading
    return f"{heading}, before the latest change" if entry.is_outdated else heading


def _title(entry: Entry, width: int) -> Text:
    failure = entry.failure
    kind = _KINDS[failure.classification]
    if entry.is_outdated:
        label = "not run again yet"
    elif failure.classification != "real_failure":
        label = kind.heading.lower()
    else:
        label = {True: "new", False: "still failing", None: ""}[failure.is_new]
    name = said(failure.test_id, "bold")
    if name.cell_len + len(label) + 4 > width:
        name = said(failure.test_name or failure.test_id, "bold")
    room = width - 2 - (len(label) + 2 if width >= 60 else 0)
    title = Text.assemble((f"{kind.mark} ", kind.colour), ending(name, room))
    return spread(title, Text(label, QUIET if entry.is_outdated else kind.colour), width)
