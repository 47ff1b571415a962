"""Where a file's outermost functions lie, so that each can be parsed alone."""

import ast
import json
from collections.abc import Iterator
from importlib.util import decode_source
from typing import NamedTuple

from mouse.impact.python.syntax import inner_statements, parse

Definition = ast.FunctionDef | ast.AsyncFunctionDef


class Function(NamedTuple):
    name: str  # dotted through its classes
    first: int  # its first decorator's line
    last: int
    headers: str  # lines that stand for the classes and blocks around it

    def text(self, lines: list[str]) -> list[str]:
        return lines[self.first - 1 : self.last]

    def alone(self, lines: list[str]) -> str:
        """Source in which it has its true line numbers, qualified name and private names."""
        padding = "\n" * (self.first - 1 - self.headers.count("\n"))
        return padding + self.headers + "\n".join(self.text(lines)) + "\n"


def lines_of(content: bytes) -> list[str] | None:
    try:
        return decode_source(content).split("\n")
    except (SyntaxError, ValueError, LookupError):
        return None


def functions_in(content: bytes) -> list[Function] | None:
    tree, lines = parse(content), lines_of(content)
    if tree is None or lines is None:
        return None
    try:
        return sorted(_functions(tree, lines, "", ""), key=lambda function: function.first)
    except RecursionError:  # each `elif` lies inside the one before
        return None


def sole_definition(function: Function, lines: list[str]) -> Definition | None:
    """The function's syntax tree, if its lines hold that one definition and nothing else."""
    node: ast.AST | None = parse(function.headers + "\n".join(function.text(lines)) + "\n")
    for _ in range(function.headers.count("\n") + 1):
        inner = list(inner_statements(node)) if node else []
        node = inner[0] if len(inner) == 1 else None
    return node if isinstance(node, Definition) else None


def dumps(functions: list[Function] | None) -> str:
    return json.dumps(functions)


def loads(outline: str) -> list[Function] | None:
    rows = json.loads(outline)
    return None if rows is None else [Function(*row) for row in rows]


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _functions(node: ast.AST, lines: list[str], prefix: str, headers: str) -> Iterator[Function]:
    for child in inner_statements(node):
        if isinstance(child, Definition):
            first = min(part.lineno for part in [child, *child.decorator_list])
            yield Function(prefix + child.name, first, child.end_lineno or first, headers)
        elif isinstance(child, ast.ClassDef):
            variables = ", ".join(map(ast.unparse, getattr(child, "type_params", ())))
            signature = f"{child.name}[{variables}]" if variables else child.name
            header = f"{indentation(lines[child.lineno - 1])}class {signature}:\n"
            yield from _functions(child, lines, f"{prefix}{child.name}.", headers + header)
        elif isinstance(child, ast.stmt) and any(inner_statements(child)):
            header = f"{indentation(lines[child.lineno - 1])}if 1:\n"
            is_elif = headers.endswith(header) and isinstance(node, ast.If)
            yield from _functions(child, lines, prefix, headers if is_elif else headers + header)
        elif not isinstance(child, ast.stmt):  # an `except` or a `case`
            yield from _functions(child, lines, prefix, headers)
