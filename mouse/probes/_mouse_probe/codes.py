"""The code objects of the project's loaded modules, by the function that holds them."""

from __future__ import annotations

from collections.abc import Iterator
from inspect import CO_OPTIMIZED
from types import CodeType


def children(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def family(code: CodeType) -> Iterator[CodeType]:
    yield code
    for child in children(code):
        yield from family(child)


def outermost_functions(code: CodeType, prefix: str = "") -> Iterator[tuple[str, CodeType]]:
    """The functions of a module and of its classes, with their dotted names."""
    for child in children(code):
        if child.co_name.startswith("<generic parameters"):
            yield from outermost_functions(child, prefix)
        elif child.co_flags & CO_OPTIMIZED:
            yield prefix + child.co_name, child
        else:
            yield from outermost_functions(child, f"{prefix}{child.co_name}.")


class CodeIndex:
    """Keyed by identity: equal code objects can belong to different files."""

    def __init__(self) -> None:
        self.modules: dict[str, list[CodeType]] = {}
        self.names: dict[int, str] = {}
        self.codes: list[CodeType] = []  # held, so that no identity is used again

    def add_module(self, path: str, module: CodeType) -> list[CodeType]:
        self.modules.setdefault(path, []).append(module)
        return [
            code
            for name, function in outermost_functions(module)
            for code in self.add_function(f"{path}::{name}", function)
        ]

    def add_function(self, name: str, function: CodeType) -> list[CodeType]:
        codes = list(family(function))
        self.codes += codes
        self.names.update(dict.fromkeys(map(id, codes), name))
        return codes
