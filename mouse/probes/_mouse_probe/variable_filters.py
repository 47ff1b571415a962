"""Which variables a loop over the environment can use, where its source makes that certain."""

from __future__ import annotations

import ast
import linecache
import re
import warnings
from contextlib import suppress
from functools import cache
from types import FrameType

_ENVIRONMENT = re.compile(r"(os\.)?environ(\.(items|keys)\(\))?")
_USE_AS_A_WHOLE = re.compile(r"environ\b(?!\[)")
_GLOBS = {"startswith": "{}*", "endswith": "*{}"}


def globs_of(frame: FrameType) -> tuple[str, ...]:
    """For the loop that this frame is starting. Empty if it may use any variable."""
    if frame.f_code.co_name == "getproxies_environment":  # urllib's
        return ("*_proxy",)
    return _at(frame.f_code.co_filename, frame.f_lineno)


@cache
def _at(file: str, line: int) -> tuple[str, ...]:
    lines = linecache.getlines(file)
    with suppress(SyntaxError, ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its import has given them
        for node in ast.walk(ast.parse("".join(lines))):
            if loop := _filtered_loop(node):
                target, source, test, first, last = loop
                is_the_only = len(_USE_AS_A_WHOLE.findall("".join(lines[first - 1 : last]))) == 1
                if first <= line <= last and _ENVIRONMENT.fullmatch(ast.unparse(source)):
                    return _globs(target, test) if is_the_only else ()
    return ()


def _filtered_loop(node: ast.AST) -> tuple[ast.expr, ast.expr, ast.expr, int, int] | None:
    """Its variable, its source, the test that all it does is under, and its lines."""
    if isinstance(node, ast.For) and len(node.body) == 1:
        body, last = node.body[0], node.iter.end_lineno or 0
        if isinstance(body, ast.If) and not body.orelse:
            return node.target, node.iter, body.test, node.lineno, last
    if isinstance(node, (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)):
        first = node.generators[0]
        if first.ifs:
            return first.target, first.iter, first.ifs[0], node.lineno, node.end_lineno or 0
    return None


def _globs(target: ast.expr, test: ast.expr) -> tuple[str, ...]:
    name = ast.unparse(target.elts[0] if isinstance(target, ast.Tuple) else target)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        test = test.values[0]
    if not (isinstance(test, ast.Call) and len(test.args) == 1):
        return ()
    subject, _, method = ast.unparse(test.func).rpartition(".")
    if subject not in (name, f"{name}.upper()", f"{name}.lower()") or method not in _GLOBS:
        return ()
    texts = ast.literal_eval(test.args[0])  # a ValueError, unless they are constants
    texts = texts if isinstance(texts, tuple) else (texts,)
    is_plain = all(isinstance(text, str) and re.fullmatch(r"\w+", text) for text in texts)
    return tuple(map(_GLOBS[method].format, texts)) if is_plain else ()
