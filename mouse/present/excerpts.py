"""The telling lines of a long message or diff."""

import re

from mouse.model.report import Failure

_GAP = "..."
_DIFFERENCE = re.compile(r"\s{0,4}[-+]")
_LEGEND = re.compile(r"\s*(---|\+\+\+|[-+] (Expected|Received|Snapshot|actual|expected)\b)")
_ADVICE_ON_FLAGS = re.compile(r"\s*(Use -v to get|\.\.\.Full output truncated)")
_LINES_READ = 5000


def message_lines(failure: Failure, most: int) -> list[str]:
    return excerpt(f"{failure.error_message}\n{failure.diff}", most)


def excerpt(text: str, most: int) -> list[str]:
    """At most so many lines, gaps included: the first, and then a diff's changes before the rest."""
    lines = [line.rstrip() for line in text.splitlines()[:_LINES_READ] if line.strip()]
    lines = [line for line in lines if not _ADVICE_ON_FLAGS.match(line)]
    if len(lines) <= most:
        return lines
    legend = [at for at, line in enumerate(lines) if _LEGEND.match(line)][:2]
    changes = [at for at, line in enumerate(lines) if _DIFFERENCE.match(line) and at not in legend]
    # One side can be long enough to crowd the other out, so they take turns.
    turns = sorted(
        (turn, at)
        for sign in "-+"
        for turn, at in enumerate(at for at in changes if lines[at].lstrip()[0] == sign)
    )
    ranked = [at for _, at in turns[:most]]
    around = [near for at in changes[:most] for near in (at - 1, at + 1) if 0 <= near < len(lines)]
    wanted = [0, *ranked[:2], *legend, *ranked[2:], *(around or range(most))]
    kept: set[int] = set()
    for at in wanted:
        if not kept or len(_with_gaps(lines, kept | {at})) <= most:
            kept.add(at)
    return _with_gaps(lines, kept)[:most]


def _with_gaps(lines: list[str], kept: set[int]) -> list[str]:
    shown = []
    for at in sorted(kept):
        shown.append(lines[at])
        if at + 1 < len(lines) and at + 1 not in kept:
            shown.append(_GAP)
    return shown
