"""Parsing that is silent, and that says None where it fails."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import decode_source

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
# Warning filters are global, and so is the depth counter of `ast.parse` before Python 3.11.8.
_PARSING = threading.Lock()
_PIECE_SIZE = 32 * 1024
_STATEMENT_START = re.compile(r"^(def |async def |class |@|\w+ = )", re.MULTILINE)


@lru_cache(maxsize=2)  # a file is scanned and outlined in turn
def parse(source: bytes | str) -> ast.Module | None:
    if len(source) <= 2 * _PIECE_SIZE:
        return _parse_at_once(source)
    try:
        text = decode_source(source) if isinstance(source, bytes) else source
    except (SyntaxError, ValueError, LookupError):
        return _parse_at_once(source)
    return _parse_in_pieces(text)


def _parse_in_pieces(text: str) -> ast.Module | None:
    """`ast.parse` holds the GIL, so even in a thread one long call would stop the event loop."""
    body: list[ast.stmt] = []
    start, lines_before, size = 0, 0, _PIECE_SIZE
    while start < len(text):
        following = _STATEMENT_START.search(text, start + size)
        end = following.start() if following else len(text)
        if piece := _parse_at_once("\n" * lines_before + text[start:end]):
            body += piece.body
            lines_before += text.count("\n", start, end)
            start, size = end, _PIECE_SIZE
        elif following:  # the cut may be in a string, or after a decorator
            size = 2 * (end - start)
        else:
            return None
    return ast.Module(body, [])


def _parse_at_once(source: bytes | str) -> ast.Module | None:
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def inner_statements(node: ast.AST) -> Iterator[ast.AST]:
    """Expressions are most of a tree, and hold neither imports nor definitions."""
    for block in _BLOCKS:
        yield from getattr(node, block, ())


def all_statements(node: ast.AST) -> Iterator[ast.AST]:
    waiting = [node]
    while waiting:
        statement = waiting.pop()
        yield statement
        waiting += inner_statements(statement)
