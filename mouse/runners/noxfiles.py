"""The commands of a noxfile's test sessions, as far as its text shows them. It is not run."""

import ast
import re
import shlex
import warnings
from collections.abc import Iterator

_SESSION = re.compile(r"test|cov|unit")


def commands_in(source: str, *, unknown: str) -> Iterator[tuple[int, str]]:
    """Each with its line. `unknown` stands for a value that is computed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for session in module.body:
        if isinstance(session, ast.FunctionDef) and _SESSION.search(session.name):
            for node in ast.walk(session):
                match node:
                    case ast.Call(func=ast.Attribute(attr="run"), args=[_, *_]):
                        yield node.lineno, _command(node, unknown)


def _command(call: ast.Call, unknown: str) -> str:
    program = _text(call.args[0], unknown).rpartition("/")[2].replace(unknown, "") or "python"
    arguments = (_text(a, unknown) for a in call.args[1:] if not isinstance(a, ast.Starred))
    tables = (each.value for each in call.keywords if each.arg == "env")
    variables = (
        f"{_text(name, unknown)}={shlex.quote(_text(value, unknown))}"
        for table in tables
        if isinstance(table, ast.Dict)
        for name, value in zip(table.keys, table.values, strict=True)
        if name
    )
    words = ("-m" if word == "-Im" else word for word in arguments)
    return " ".join([*variables, shlex.join([program, *words])])


def _text(node: ast.expr, unknown: str) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(_text(part, unknown) for part in parts)
    return unknown
