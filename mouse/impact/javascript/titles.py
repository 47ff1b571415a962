"""The `describe` and `test` calls of a test file, by their titles."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from mouse.impact.javascript.syntax import parse
from mouse.impact.nodes import parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

_DECLARES = re.compile(r"([xf]?(describe|it|test)|suite|context|specify|t\.test)\b")
_NOT_A_TEST = re.compile(r"\.(step|use|extend|configure|(before|after)\w*)$")
_GROUPS = re.compile(r"([xf]?describe|suite|context|test\.describe)\b")
_TABLE = re.compile(r"\.(each|for)\b")
_PLACEHOLDER = re.compile(r"%[a-zO#$]|\$[\w#.]+")
_ADDED_BY_MOUSE = re.compile(r"(.*?)(?: #(\d+))?(?: \[[^\]]*\])?", re.S)  # a number, a project
_ESCAPE = re.compile(r"""\\(["'`\\])""")
_UNKNOWN, _BETWEEN = "\0", " > "


class Declaration(NamedTuple):
    title: str  # after those of its groups, with a null character for whatever is computed
    line: int
    is_a_group: bool

    @property
    def is_literal(self) -> bool:
        return _UNKNOWN not in self.title


class Titles:
    def __init__(self, path: str, content: bytes) -> None:
        self._by_title: dict[str, list[Declaration]] = defaultdict(list)
        for each in _declarations(path, content):
            self._by_title[each.title].append(each)
        computed = (title for title in self._by_title if _UNKNOWN in title)
        self._computed = sorted(computed, key=len, reverse=True)

    def find(self, titles: list[str]) -> Declaration | None:
        whole = _BETWEEN.join(titles).replace(" › ", _BETWEEN)
        match = _ADDED_BY_MOUSE.fullmatch(whole)
        assert match
        for title, number in ((whole, 1), (match[1], int(match[2] or 1))):
            if namesakes := self._by_title.get(title):
                return namesakes[min(number, len(namesakes)) - 1]
        fitting = (t for t in self._computed if _fits(t, whole) or _fits(t, match[1]))
        found = [self._by_title[title][0] for title in fitting]
        return min(found, key=lambda each: each.is_a_group, default=None)


def _fits(pattern: str, title: str) -> bool:
    first, *middle, last = pattern.split(_UNKNOWN)
    at = len(first)
    for piece in middle:
        if (at := title.find(piece, at)) < 0:
            return False
        at += len(piece)
    return title.startswith(first) and title[at:].endswith(last)


def _declarations(path: str, content: bytes) -> Iterator[Declaration]:
    around: list[tuple[int, str]] = []  # where each ends, and its title
    for call in parse(path, content).all("call_expression"):
        arguments = parts(call.child_by_field_name("arguments"))
        callee = text(call.child_by_field_name("function"))
        is_called = call.parent and call.parent.type == "call_expression"  # as `test.each(rows)` is
        if not (arguments and _DECLARES.match(callee)) or is_called or _NOT_A_TEST.search(callee):
            continue
        title = _title(arguments[0])
        if title == _UNKNOWN and len(arguments) < 2:
            continue
        title = _PLACEHOLDER.sub(_UNKNOWN, title) if _TABLE.search(callee) else title
        around = [*(each for each in around if each[0] >= call.end_byte), (call.end_byte, title)]
        joined = _BETWEEN.join(title for _, title in around).replace(" › ", _BETWEEN)
        yield Declaration(joined, call.start_point[0] + 1, bool(_GROUPS.match(callee)))


def _title(node: "Node") -> str:
    if node.type not in ("string", "template_string"):
        return _UNKNOWN
    pieces = (
        text(part) if part.type == "string_fragment" else _unescaped(text(part))
        for part in node.named_children
    )
    return "".join(pieces)


def _unescaped(source: str) -> str:
    return escape[1] if (escape := _ESCAPE.fullmatch(source)) else _UNKNOWN
