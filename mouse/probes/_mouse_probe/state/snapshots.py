"""Tells quickly whether any of many objects has changed.

Asking the collector for an object's referents works for all of them, but it touches every value,
and in a fork copies the pages that they lie in. So where CPython numbers a dict's versions, that
number is read from memory instead, as are a function's code and defaults.
"""

from __future__ import annotations

from gc import get_referents
from itertools import chain
from operator import is_not, itemgetter
from types import FunctionType
from typing import Any

_WORD_BYTES = 8
_SEPARATOR = [object()]  # shows a value that moves from one object to the next


def _open_memory() -> Any:
    try:
        import ctypes

        if ctypes.sizeof(ctypes.c_void_p) == _WORD_BYTES:
            return (
                memoryview((ctypes.c_char * (1 << 60)).from_address(_WORD_BYTES))
                .cast("B")
                .cast("Q")
            )
    except (ImportError, ValueError, OverflowError, TypeError):
        pass
    return None


def _words(target: Any) -> list[int]:
    start = id(target) // _WORD_BYTES - 1
    return list(_memory[start : start + type(target).__basicsize__ // _WORD_BYTES])


def _find_offsets() -> dict[type, list[int]]:
    """By experiment, so that another layout only makes Mouse slower."""
    if _memory is None:
        return {}
    sample = {"key": 1}
    before = _words(sample)
    sample["key"] = 2
    versions = [at for at, word in enumerate(_words(sample)) if word != before[at] and at > 1]

    def function(first: int = 1, *, second: int = 2) -> None: ...

    words = _words(function)
    parts = [id(function.__code__), id(function.__defaults__), id(function.__kwdefaults__)]
    offsets = {dict: versions, FunctionType: [words.index(p) for p in parts if p in words]}
    return {
        kind: found for kind, found in offsets.items() if len(found) == (1 if kind is dict else 3)
    }


_memory = _open_memory()
_offsets = _find_offsets()


class Snapshot:
    def __init__(self, objects: list[Any]) -> None:
        self._objects = objects  # held, so that their memory stays theirs
        self._others: list[Any] = []
        self._dicts: list[dict[Any, Any]] = []
        indexes: list[int] = []
        for target in objects:
            if offsets := _offsets.get(type(target)) if type(type(target)) is type else None:
                start = id(target) // _WORD_BYTES - 1
                indexes += (start + offset for offset in offsets)
            elif type(target) is not tuple and type(target) is not frozenset:
                self._others += target, _SEPARATOR
                if type(target) is dict:  # the collector is not told of keys that are strings
                    self._dicts.append(target)
        self._read = itemgetter(*indexes) if indexes else id
        self._words, self._referents = self._read(_memory), self._get_referents()

    def is_outdated(self) -> bool:
        if self._read(_memory) != self._words:
            return True
        now = self._get_referents()
        return len(now) != len(self._referents) or any(map(is_not, now, self._referents))

    def _get_referents(self) -> list[Any]:
        found = get_referents(*self._others)
        found += chain.from_iterable(self._dicts)
        return found
