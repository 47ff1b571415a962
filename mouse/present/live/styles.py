"""The view's few colours and shapes. Each colour goes with a word or a mark that says the same."""

from rich.text import Text

from mouse.present.phrases import printable

QUIET = "dim"
COLOURS = {"pass": "green", "fail": "red", "error": "magenta", "unknown": "yellow"}

_LONGEST_LINE = 2000


def said(text: str, style: str = "") -> Text:
    """Words from the project on one line: never markup, and never able to steer the terminal."""
    line = printable(text[:_LONGEST_LINE]).expandtabs(4)
    return Text(" ".join(line.splitlines()), style)


def spread(left: Text, right: Text, width: int) -> Text:
    """The right part is dropped where the two do not fit."""
    gap = width - left.cell_len - right.cell_len
    return Text.assemble(left, " " * gap, right) if gap >= 2 and right else left


def ending(text: Text, width: int) -> Text:
    """The end of a name or a path tells more than its start."""
    if text.cell_len <= width:
        return text
    end = text[-max(1, width - 1) :]
    while end.cell_len >= width and len(end) > 1:
        end = end[1:]
    return Text.assemble("…", end)
