"""Digests of modules that leave out the bodies of functions which did not run."""

from __future__ import annotations

import ast
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import resolve_name
from types import ModuleType
from typing import Any

from ..places import Places
from .fingerprints import content, is_own
from .stored import digest

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def file_of(module: object) -> str | None:
    if not issubclass(type(module), ModuleType):
        return None
    file = object.__getattribute__(module, "__dict__").get("__file__")  # a lazy one stays lazy
    return file if type(file) is str else None


def of_all(files: Iterable[str], ran: set[str], places: Places) -> dict[str, Any]:
    """Of these files and of all that they import, which may give them constants."""
    modules = {file_of(module): module for module in list(sys.modules.values())}
    found: dict[str, ast.Module] = {}
    waiting = list(files)
    while waiting:
        file = waiting.pop()
        if file not in found and file in modules and (tree := _outline(file, ran)):
            found[file] = tree
            imported = map(sys.modules.get, _imports(tree, modules[file].__package__))
            waiting += (f for f in map(file_of, imported) if f and is_own(f, places))
    # A constant may be computed at import, long before the build.
    kept = ran.union(*(_called_at_import(tree) for tree in found.values()))
    described = {}
    for file in found:
        whole = _parsed(file)
        names = (
            kept & {n.name for n in ast.walk(whole) if isinstance(n, _FUNCTIONS)} if whole else ()
        )
        described[file] = [content(file), sorted(names), _digest(file, set(names))]
    return described


def is_unchanged(file: str, described: list[Any]) -> bool:
    whole, kept, outline = described
    return bool(content(file) == whole or _digest(file, set(kept)) == outline)


def _digest(file: str, kept: set[str]) -> str:
    tree = _outline(file, kept)
    return digest(ast.dump(tree)) if tree else content(file)


def _parsed(file: str) -> ast.Module | None:
    with suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its import has given them
        with open(file, "rb") as source:
            return ast.parse(source.read())
    return None


def _outline(file: str, kept: set[str]) -> ast.Module | None:
    tree = _parsed(file)
    if tree:
        # A method may override another, and a decorator may register its function.
        tree.body = [
            node
            for node in tree.body
            if not isinstance(node, _FUNCTIONS) or node.name in kept or node.decorator_list
        ]
        for node in _outside_functions(tree):
            if isinstance(node, _FUNCTIONS) and node.name not in kept:
                node.body = []
    return tree


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _FUNCTIONS):
            yield from _outside_functions(child)


def _called_at_import(tree: ast.Module) -> set[str]:
    called = (node.func for node in _outside_functions(tree) if isinstance(node, ast.Call))
    return {getattr(each, "id", None) or getattr(each, "attr", "") for each in called}


def _imports(tree: ast.Module, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield module
                yield from (f"{module}.{alias.name}" for alias in node.names)
