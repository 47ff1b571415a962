"""Digests of values that are the same in every process, whatever its hash seed and addresses."""

from __future__ import annotations

import array
import contextvars
import datetime
import decimal
import io
import itertools
import pathlib
import random
import re
import sys
import types
from hashlib import blake2b
from operator import length_hint
from typing import Any, Callable

from .contents import SCALARS, Reader, name_of, reader_for

UNKNOWN = "?"  # matches nothing
ABSENT = "-"
_SMALL_VALUE, _MOST_OBJECTS = 100, 20_000
_MOST_LEVELS = 40
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+")
_ADDRESSES = range(1 << 46, 1 << 48, 8)  # as `id` gives them
_ITERATORS = tuple(type(iter(kind())) for kind in (list, tuple, str, dict, set))
_LAZY_ATTRIBUTES = ("__annotations__", "_hash", "_hashcode", "__orig_class__")

Gauge = Callable[[Any], object]
# State that C code keeps, to which no reference leads.
_GAUGES: list[tuple[Any, Gauge]] = [
    (itertools.count, itertools.count.__repr__),
    (random.Random, lambda each: hash(random.Random.getstate(each)[1])),
    ((bytearray, array.array), lambda each: digest(bytes(each))),
    (io.StringIO, lambda each: each.closed or io.StringIO.getvalue(each)),
    (io.BytesIO, lambda each: each.closed or io.BytesIO.getvalue(each)),
    (contextvars.ContextVar, lambda each: describe(each.get(None))),
    (types.GeneratorType, lambda each: each.gi_frame and each.gi_frame.f_lasti),
    (_ITERATORS, length_hint),
]
_VALUE_TYPES = (
    datetime.date, datetime.time, datetime.timedelta, decimal.Decimal, pathlib.PurePath,
    re.Pattern, int, float, str, bytes,
)  # fmt: skip
_kinds: dict[int, tuple[type, Reader | None, str]] = {}  # how each is described, and its name
_gauges: dict[int, tuple[type, Gauge | None]] = {}


class _TooLargeError(Exception):
    pass


class Budget:
    """How many objects may be described in all, since one test can change thousands of values."""

    def __init__(self, objects: int) -> None:
        self.left = objects

    @property
    def allowance(self) -> int:
        """For the next value. A small one is always described."""
        return max(_SMALL_VALUE, min(self.left, _MOST_OBJECTS))


def gauge_for(kind: type) -> Gauge | None:
    known = _gauges.get(id(kind))
    if known is None:
        found = (gauge for base, gauge in (*_GAUGES, *_library_gauges()) if _is_a(kind, base))
        known = _gauges[id(kind)] = kind, next(found, None)
    return known[1]


def measure(gauge: Gauge, target: Any) -> object:
    try:
        return gauge(target)
    except Exception:  # a closed connection, say
        return None


def digest(text: str | bytes) -> str:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return blake2b(data, digest_size=6).hexdigest()


def digests(text: str | None) -> tuple[str, str]:
    """One of the text, and one that disregards its numbers."""
    if text is None:
        return UNKNOWN, UNKNOWN
    return digest(text), digest(_NUMBER.sub("0", text))


def describe(
    value: Any,
    known: Callable[[Any], str | None] = lambda value: None,
    budget: Budget | None = None,
) -> str | None:
    """None if it is too large. `known` names an object that is described elsewhere."""
    if type(value) is str:
        return repr(value)
    left = allowed = budget.allowance if budget else _MOST_OBJECTS
    enclosing: set[int] = set()

    def text_of(target: Any) -> str:
        nonlocal left
        left -= 1
        if left < 0 or len(enclosing) > _MOST_LEVELS:
            raise _TooLargeError
        kind = type(target)
        if kind is str or kind is bool or target is None:
            return repr(target)
        _, reader, name_of_kind = _kinds.get(id(kind)) or _learn(kind)
        if reader is None:
            return _plain(target)
        if id(target) in enclosing:
            return "..."
        if name := known(target):
            return name
        enclosing.add(id(target))
        keys, values, _ = reader(target)
        if keys is None:
            parts = [text_of(each) for each in values]
        else:
            parts = [
                f"{text_of(key)}:{text_of(each)}"
                for key, each in zip(keys, values)
                if not (type(key) is str and key in _LAZY_ATTRIBUTES)
            ]
        enclosing.remove(id(target))
        gauge = gauge_for(kind)
        inner = ",".join(sorted(parts) if keys is values else parts)
        return f"{name_of_kind}({inner}{measure(gauge, target) if gauge else ''})"

    try:
        return text_of(value)
    except (_TooLargeError, RecursionError):
        return None
    finally:
        if budget:
            budget.left -= allowed - left


def _learn(kind: type) -> tuple[type, Reader | None, str]:
    is_plain = kind is types.FunctionType or _is_a(kind, _VALUE_TYPES)
    known = _kinds[id(kind)] = kind, None if is_plain else reader_for(kind), name_of(kind)
    return known


def _plain(target: Any) -> str:
    kind = type(target)
    if kind is int:
        if target in _ADDRESSES:
            return "an address"
        return hex(target) if target.bit_length() > 1000 else repr(target)
    if type(kind) is type and kind in SCALARS:
        return repr(target)
    if issubclass(kind, type):
        return name_of(target)
    if kind is types.FunctionType:
        cells = [each for each in reader_for(kind)(target).values if _is_scalar(each)]  # type: ignore[misc]
        return f"{target.__module__}.{target.__qualname__}{cells}"
    if kind is types.BuiltinFunctionType:
        return str(target.__qualname__)
    if kind is types.CodeType:
        return str(target.co_qualname)
    if issubclass(kind, types.ModuleType):
        return str(object.__getattribute__(target, "__dict__").get("__name__"))
    for base in _VALUE_TYPES:
        if _is_a(kind, base):
            own = next(each for each in kind.__mro__ if each.__module__ == base.__module__)
            return f"{name_of(kind)}({own.__repr__(target)})"  # type: ignore[call-arg]
    gauge = gauge_for(kind)
    return f"{name_of(kind)}({measure(gauge, target) if gauge else ''})"


def _is_scalar(value: Any) -> bool:
    return type(type(value)) is type and type(value) in SCALARS


def _is_a(kind: type, bases: Any) -> bool:
    """Without asking a metaclass, which may remember the question."""
    bases = bases if type(bases) is tuple else (bases,)
    return any(type.__subclasscheck__(base, kind) for base in bases)


def _library_gauges() -> list[tuple[Any, Gauge]]:
    gauges: list[tuple[str, str, Gauge]] = [
        ("sqlite3", "Connection", lambda each: each.total_changes),
        ("numpy", "ndarray", lambda each: digest(each.flat[:100_000].tobytes())),
    ]
    found = ((getattr(sys.modules.get(m), name, None), gauge) for m, name, gauge in gauges)
    return [(kind, gauge) for kind, gauge in found if isinstance(kind, type)]
