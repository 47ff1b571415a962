"""Parsing that is silent, and that says None where it fails."""

import ast
import threading
import warnings
from collections.abc import Iterator
from functools import lru_cache

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
# Warning filters are global, and so is the depth counter of `ast.parse` before Python 3.11.8.
_PARSING = threading.Lock()


@lru_cache(maxsize=2)  # a file is scanned and outlined in turn
def parse(source: bytes | str) -> ast.Module | None:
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
