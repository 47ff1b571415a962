"""Gives the functions of a forked checkpoint their newly saved bodies."""

from __future__ import annotations
import __future__

import ast
import gc
import linecache
import os
from bisect import bisect_right
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import CodeType, FunctionType
from typing import Any, Callable

from .codes import children, outermost_functions
from .tracing import Tracing

# Generator, coroutine, iterable coroutine and asynchronous generator.
_KIND_FLAGS = 0x20 | 0x80 | 0x100 | 0x200 | CO_VARARGS | CO_VARKEYWORDS


class UnsafeSwapError(Exception):
    """The checkpoint with this edit would not be what a cold start gives."""


class Swapper:
    def __init__(
        self, tracing: Tracing, rewrite_asserts: Callable[..., None] | None = None
    ) -> None:
        """Once the tests are loaded. The tracer has run since the start."""
        self._tracing = tracing
        self._rewrite_asserts = rewrite_asserts
        self._ran = set(map(id, tracing.stop()))
        self._functions: dict[int, list[FunctionType]] = {}
        for candidate in gc.get_objects():
            if type(candidate) is FunctionType and id(candidate.__code__) in tracing.index.names:
                self._functions.setdefault(id(candidate.__code__), []).append(candidate)

    def apply_or_exit(self, patches: dict[str, Any], send: Callable[..., None]) -> None:
        try:
            for path, patch in patches.items():
                self._apply(path, patch)
        except UnsafeSwapError as error:
            send("refused", reason=str(error))
            os._exit(0)

    def _apply(self, path: str, patch: dict[str, Any]) -> None:
        bodies = {(body["name"], body["old_line"]): body for body in patch["bodies"]}
        starts = [line for line, _ in patch["moves"]]
        for module in self._tracing.index.modules.get(path, ()):
            linecache.cache.pop(module.co_filename, None)
            for name, loaded in outermost_functions(module):
                body = bodies.get((name, loaded.co_firstlineno))
                move = bisect_right(starts, loaded.co_firstlineno)
                if body:
                    old = self._compile(module, name, body["old_source"])
                    new = self._compile(module, name, body["new_source"])
                    self._check(name, loaded, old, new)
                    new = self._tracing.tracer.prepare(new)
                elif move and patch["moves"][move - 1][1]:
                    new = _moved(loaded, patch["moves"][move - 1][1])
                else:
                    continue
                self._tracing.tracer.follow(
                    self._tracing.index.add_function(f"{path}::{name}", new)
                )
                self._install(loaded, new)

    def _compile(self, module: CodeType, name: str, source: str) -> CodeType:
        flags = module.co_flags & __future__.annotations.compiler_flag
        parsed: str | ast.Module = source
        try:
            if self._rewrite_asserts and "@pytest_ar" in module.co_names:
                parsed = ast.parse(source)
                self._rewrite_asserts(parsed, source.encode(), module.co_filename)
            code = compile(parsed, module.co_filename, "exec", flags=flags, dont_inherit=True)
        except (SyntaxError, Warning) as error:
            raise UnsafeSwapError(f"{name} does not compile: {error}") from error
        return dict(outermost_functions(code))[name]

    def _check(self, name: str, loaded: CodeType, old: CodeType, new: CodeType) -> None:
        """Two fragments are compared, because a function compiles a little differently alone."""
        if _interface(loaded) != _interface(new):
            raise UnsafeSwapError(f"{name} is now another kind of function")
        if id(loaded) not in self._ran:
            return
        if _behaviour(old) != _behaviour(new) or len(children(loaded)) != len(children(new)):
            raise UnsafeSwapError(f"{name} ran at import")
        for nested in zip(children(loaded), children(old), children(new)):
            self._check(name, *nested)

    def _install(self, loaded: CodeType, new: CodeType) -> None:
        for function in self._functions.get(id(loaded), ()):
            function.__code__ = new
        if id(loaded) in self._ran:  # only then can functions have been made from its inner code
            for nested in zip(children(loaded), children(new)):
                self._install(*nested)


def _interface(code: CodeType) -> tuple[object, ...]:
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return arguments, code.co_argcount, code.co_freevars, code.co_flags & _KIND_FLAGS


def _behaviour(code: CodeType) -> tuple[object, ...]:
    constants = [item.co_name if isinstance(item, CodeType) else item for item in code.co_consts]
    handlers = getattr(code, "co_exceptiontable", b"")
    return code.co_code, code.co_names, code.co_varnames, handlers, repr(constants)


def _moved(code: CodeType, lines: int) -> CodeType:
    constants = (
        _moved(item, lines) if isinstance(item, CodeType) else item for item in code.co_consts
    )
    return code.replace(
        co_firstlineno=max(1, code.co_firstlineno + lines), co_consts=tuple(constants)
    )
