"""Fits an answer into the room that an agent's context has for it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mouse.present.untrusted import clipped, single_line

# Under 2,000, with room for a line on standard error.
MOST_CHARACTERS = 1900


class Detail(NamedTuple):
    """How much an answer shows."""

    items: int  # causes, errors, warnings and the like: of each kind
    lines: int  # of a message
    names: int  # of the tests with one cause
    width: int


_LESS_AND_LESS = (
    Detail(items=5, lines=12, names=3, width=1000),
    Detail(items=5, lines=12, names=3, width=300),
    Detail(items=3, lines=10, names=3, width=200),
    Detail(items=2, lines=10, names=2, width=160),
    Detail(items=1, lines=10, names=2, width=160),
    Detail(items=1, lines=6, names=1, width=120),
    Detail(items=1, lines=3, names=1, width=100),
)


def fitted(
    body: Callable[[Detail], Sequence[str]], *, head: Sequence[str] = (), tail: Sequence[str] = ()
) -> str:
    """With as much detail as fits. `head` and `tail` are a few lines that always stay."""
    for detail in _LESS_AND_LESS:
        first, middle, last = (_cut(part, detail.width) for part in (head, body(detail), tail))
        if len(text := "\n".join([*first, *middle, *last])) <= MOST_CHARACTERS:
            return text
    while middle and len(text) > MOST_CHARACTERS:
        middle.pop()
        text = "\n".join([*first, *middle, *last])
    return text


def _cut(lines: Sequence[str], width: int) -> list[str]:
    return [clipped(single_line(line[: width + 1]), width) for line in lines]
