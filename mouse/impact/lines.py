"""The lines that an edit changed, and the functions that hold given lines."""

import io
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from mouse.impact.hunks import hunks
from mouse.impact.languages import language_of
from mouse.model.sources import Span

_LINES_A_HUNK = 3
_MOST_LINES = 1000  # each is weighed for each failure


class ChangedLine(NamedTuple):
    number: int
    function: str | None
    first: int  # the lines of that function, else this line alone
    last: int


def spans_in(path: str, content: bytes) -> list[Span]:
    language = language_of(path)
    return language.spans(path, content) if language else []


def changed_lines(path: str, old: bytes, new: bytes) -> list[ChangedLine]:
    """In the new version. Where lines were only removed, the one that follows them."""
    spans = spans_in(path, new)
    found = []
    for number in islice(_changed_numbers(old.splitlines(), new.splitlines()), _MOST_LINES):
        at = bisect_left(spans, number, key=lambda span: span.last)  # they are in order
        span = spans[at] if at < len(spans) and spans[at].first <= number else None
        found.append(
            ChangedLine(number, *span) if span else ChangedLine(number, None, number, number)
        )
    return found


def text_of(content: bytes, span: Span) -> str:
    return "".join(_lines_in(content)[span.first - 1 : span.last])


@lru_cache(maxsize=1)  # a file's functions are asked for in turn
def _lines_in(content: bytes) -> list[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").readlines()


def _changed_numbers(old: list[bytes], new: list[bytes]) -> Iterator[int]:
    for was, now in hunks(old, new):
        code = [n + 1 for n in now if _is_code(new[n])]
        yield from code[:_LINES_A_HUNK]
        if not code and any(_is_code(old[n]) for n in was):
            yield max(1, min(now.start + 1, len(new)))


def _is_code(line: bytes) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith((b"#", b"//"))
