"""Tracing for Python 3.11, where any trace or profile hook makes all code three times slower.

Each of the project's functions gets four instructions in front, which add its mark to a set.
The bytecode of 3.11 no longer changes, and later versions have `sys.monitoring`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dis import opmap
from importlib.machinery import SourceFileLoader
from inspect import CO_OPTIMIZED
from types import CodeType
from typing import Any, Callable

from .patching import when_imported
from .places import Places

_NO_LOCATION = 0xF8  # a line table entry, plus the number of instructions that it covers less one


class _Hits(set):  # type: ignore[type-arg]
    """A code object is hashed with its constants, and may be pickled with them."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __reduce__(self) -> tuple[Any, ...]:
        return set, ()


class _Mark:
    code: CodeType
    original: CodeType

    def __reduce__(self) -> tuple[Any, ...]:
        return object, ()


class _UntoldMark(_Mark):
    """Being added to the set hashes it, which is how `stream` hears of a first call."""


class MarkingTracer:
    def __init__(self) -> None:
        self._hits = _Hits()
        self._on_call: Callable[[CodeType], None] | None = None
        self._unmarked: list[CodeType] = []

    def prepare(self, code: CodeType) -> CodeType:
        constants = tuple(
            self.prepare(item) if type(item) is CodeType else item for item in code.co_consts
        )
        if not code.co_flags & CO_OPTIMIZED:  # a module or a class
            return code.replace(co_consts=constants)
        prefix = bytes(
            [
                *_load(len(constants)),
                *_load(len(constants) + 1),
                opmap["SET_ADD"],
                1,
                opmap["POP_TOP"],
                0,
            ]
        )
        length = len(prefix) // 2
        tables: dict[str, Any] = {
            "co_linetable": bytes([_NO_LOCATION + length - 1]) + code.co_linetable,
            "co_exceptiontable": _shifted(code.co_exceptiontable, length),
        }
        mark = _UntoldMark()
        mark.original = code
        mark.code = code.replace(
            co_code=prefix + code.co_code,
            co_consts=(*constants, self._hits, mark),
            co_stacksize=max(2, code.co_stacksize),
            **tables,
        )
        return mark.code

    def follow(self, codes: Iterable[CodeType]) -> None:
        # Code that an unusual loader brought in may have run, for all that can be told.
        hits = self._hits
        self._unmarked += (
            c for c in codes if c.co_flags & CO_OPTIMIZED and hits not in c.co_consts[-2:]
        )
        while self._on_call and self._unmarked:
            self._on_call(self._unmarked.pop())

    def stream(self, called: Callable[[CodeType], None]) -> None:
        def tell(mark: _Mark) -> int:
            mark.__class__ = _Mark
            called(mark.code)
            return hash(mark)

        self._on_call = called
        _UntoldMark.__hash__ = tell  # type: ignore[assignment,method-assign]

    def start(self) -> None:
        self._hits.clear()

    def stop(self) -> list[CodeType]:
        called, self._unmarked = self._unmarked, []
        return called + [mark.code for mark in list(self._hits)]

    def mark_imports(self, places: Places) -> None:
        def marked(code: Any) -> Any:
            return self.prepare(code) if code and places.in_project(code.co_filename) else code

        def get_code(loader: SourceFileLoader, name: str) -> Any:
            __tracebackhide__ = True
            return marked(original(loader, name))

        def execute(code: CodeType, namespace: dict[str, Any]) -> None:
            __tracebackhide__ = True
            exec(marked(code), namespace)

        original = SourceFileLoader.get_code
        SourceFileLoader.get_code = get_code  # type: ignore[assignment]
        # pytest's loader for test modules has no step between compiling and running.
        when_imported("_pytest.assertion.rewrite", lambda module: vars(module).update(exec=execute))


def unmarked(code: CodeType) -> CodeType | None:
    """The code as Python compiled it, if it has a mark."""
    mark = code.co_consts[-1] if code.co_consts else None
    return mark.original if isinstance(mark, _Mark) else None


def _load(constant: int) -> Iterator[int]:
    for shift in (16, 8):
        if constant >> shift:
            yield from (opmap["EXTENDED_ARG"], constant >> shift & 0xFF)
    yield from (opmap["LOAD_CONST"], constant & 0xFF)


def _shifted(table: bytes, length: int) -> bytes:
    """An entry is four numbers (start, size, target, depth), each in big-endian groups of six bits."""
    shifted = bytearray()
    number = field = 0
    for byte in table:
        number = number << 6 | byte & 0x3F
        if not byte & 0x40:
            number += length if field in (0, 2) else 0
            groups = [number >> shift & 0x3F | 0x40 for shift in (24, 18, 12, 6) if number >> shift]
            groups.append(number & 0x3F)
            groups[0] |= 0x80 if field == 0 else 0
            shifted += bytes(groups)
            number, field = 0, (field + 1) % 4
    return bytes(shifted)
