"""Where a line of one version of a file lies in another, such as an editor's unsaved text."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from mouse.impact.source_cache import MAX_SOURCE_BYTES

Lines = tuple[str, ...]

_MOST_COMPARED = 2000  # lines of each version, past what they start and end with alike


def lines_of(text: str) -> Lines:
    """As the protocol and compilers count them: a form feed, for one, ends no line."""
    return tuple(re.split(r"\r\n|\r|\n", text))


def saved_lines(file: Path) -> Lines:
    try:
        with file.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
            return lines_of(stream.read(MAX_SOURCE_BYTES))
    except OSError:
        return ()


def moved(index: int, before: Lines, after: Lines) -> int:
    """Both count from 0. A line that has gone is at the one that took its place."""
    if before and before != after:
        for old_start, old_end, new_start, new_end in _blocks(before, after):
            if index < old_end:
                index = min(new_start + index - old_start, max(new_start, new_end - 1))
                break
    return max(0, min(index, len(after) - 1) if after else index)


@lru_cache(maxsize=32)
def _blocks(before: Lines, after: Lines) -> list[tuple[int, int, int, int]]:
    start = _alike(before, after)
    end = _alike(before[start:][::-1], after[start:][::-1])
    old, new = before[start : len(before) - end], after[start : len(after) - end]
    middle = [(0, len(old), 0, len(new))]
    if max(len(old), len(new)) <= _MOST_COMPARED:
        middle = [opcode[1:] for opcode in SequenceMatcher(None, old, new).get_opcodes()]
    return [
        (0, start, 0, start),
        *((a + start, b + start, c + start, d + start) for a, b, c, d in middle),
        (len(before) - end, len(before), len(after) - end, len(after)),
    ]


def _alike(one: Lines, other: Lines) -> int:
    """How many lines they both start with."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))
