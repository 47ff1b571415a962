"""The lines that an edit changed, and the functions that hold given lines."""

import io
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from mouse.impact.languages import language_of
from mouse.model.sources import Span

_LINES_A_HUNK = 3
_MOST_COMPARED = 5000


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
    for number in _changed_numbers(old.splitlines(), new.splitlines()):
        span = next((span for span in spans if span.first <= number <= span.last), None)
        found.append(
            ChangedLine(number, *span) if span else ChangedLine(number, None, number, number)
        )
    return found


def text_of(content: bytes, span: Span) -> str:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").readlines()
    return "".join(lines[span.first - 1 : span.last])


def _changed_numbers(old: list[bytes], new: list[bytes]) -> Iterator[int]:
    # The matcher is quadratic at worst, so it is given only the stretch that differs.
    shorter = min(len(old), len(new))
    start = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - start) if old[~n] != new[~n]), shorter - start)
    old, middle = old[start : len(old) - tail], new[start : len(new) - tail]
    matcher = SequenceMatcher(None, old[:_MOST_COMPARED], middle[:_MOST_COMPARED])
    for tag, old_first, old_end, first, end in matcher.get_opcodes():
        if tag == "equal":
            continue
        code = [start + n + 1 for n in range(first, end) if _is_code(middle[n])]
        yield from code[:_LINES_A_HUNK]
        if not code and any(map(_is_code, old[old_first:old_end])):
            yield max(1, min(start + first + 1, len(new)))


def _is_code(line: bytes) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith((b"#", b"//"))
