"""Notes what a test takes from its machine: environment variables, services and programs."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, Callable

from .variable_filters import globs_of

# These connect from native code, where no audit event tells of it.
_NATIVE_CLIENTS = frozenset({
    "MySQLdb", "_mysql_connector", "confluent_kafka", "cx_Oracle", "grpc", "mariadb", "oracledb",
    "psycopg", "psycopg2", "pycurl", "pylibmc", "pymssql", "pyodbc", "uvloop", "zmq",
})  # fmt: skip
_READING_ANY_VARIABLE = ("getenv", "secure_getenv", "environ")
_RESTORING = ("unittest.mock", "mock.mock")  # `patch.dict` copies them only to put them back
_PASSING_ON = ("os", "collections.abc", "_collections_abc")


def follow_variables(note: Callable[[str], None]) -> None:
    kind: Any = type(os.environ)
    get, names = kind.__getitem__, kind.__iter__
    passed_over: list[object] = [None]  # the name at which a filtered loop now is

    def __getitem__(environ: object, name: Any) -> Any:  # noqa: N807
        __tracebackhide__ = True
        if isinstance(name, (str, bytes)) and name is not passed_over[0] and _caller():
            note(f"env:{_without_separator(os.fsdecode(name))}")
        return get(environ, name)

    def __iter__(environ: object) -> Iterator[Any]:  # noqa: N807
        caller = _caller()
        globs = globs_of(caller) if caller else ()
        for glob in globs or ("*",) if caller else ():
            note(f"env:{glob}")
        for name in names(environ):
            passed_over[0] = name if globs else None  # `items` reads every value
            yield name

    kind.__getitem__, kind.__iter__ = __getitem__, __iter__


def service(address: Any) -> str:
    if isinstance(address, tuple) and len(address) > 1:
        host = "localhost" if address[0] in ("127.0.0.1", "::1", "0.0.0.0", "") else address[0]
        return f"service:{_without_separator(f'{host}:{address[1]}')}"
    return f"service:{_without_separator(str(address))}"


def program(name: str) -> str:
    return f"program:{_without_separator(name.rpartition('/')[2])}"


def of_native_code(symbol: Any) -> Iterator[str]:
    """`symbol` was looked up through ctypes."""
    if symbol in _READING_ANY_VARIABLE:
        yield "env:**"


def of_native_clients() -> list[str]:
    return [f"service:{name}" for name in _NATIVE_CLIENTS if name in sys.modules]


def _caller() -> FrameType | None:
    """None if it reads them only to restore them."""
    frame: FrameType | None = sys._getframe(2)
    while frame and frame.f_globals.get("__name__") in _PASSING_ON:
        frame = frame.f_back
    return None if frame and frame.f_globals.get("__name__") in _RESTORING else frame


def _without_separator(text: str) -> str:
    """An input with `::` in it is a function."""
    return text.replace("::", ":0:")
