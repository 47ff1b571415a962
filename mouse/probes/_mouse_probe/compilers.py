"""Follows the functions that a compiler such as Numba translates from their bytecode."""

from __future__ import annotations

import sys
from types import CodeType, FunctionType
from typing import Any

from .codes import CodeIndex
from .marks import unmarked

_COMPILERS = ("/numba/",)


class Compilers:
    """No tracer sees a call to compiled code, so any test may have called these functions."""

    def __init__(self, index: CodeIndex) -> None:
        self._index = index
        self.compiled: list[CodeType] = []
        self.unmarked: list[CodeType] = []  # of those: not even calls from Python are seen now

    def attribute_read(self, args: tuple[Any, ...]) -> None:
        """The handler of the audit event `object.__getattr__`."""
        if args[1] == "__code__" and type(args[0]) is FunctionType:
            self.code_read(args[0], sys._getframe(2).f_code.co_filename)

    def code_read(self, function: FunctionType, reader: str) -> None:
        """The event comes before the value is fetched, so the reader gets what is set here."""
        if not any(folder in reader for folder in _COMPILERS):
            return
        code = function.__code__
        if id(code) in self._index.names and not any(code is each for each in self.compiled):
            self.compiled.append(code)
            if unmarked(code):
                self.unmarked.append(code)
        if original := unmarked(code):  # a compiler rejects a mark's constants
            function.__code__ = original
