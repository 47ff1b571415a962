"""The names that code mentions, and those that it looks up in the project's modules."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from dis import opmap
from inspect import CO_OPTIMIZED
from types import CodeType, ModuleType
from typing import Any, Callable

from .codes import children, family
from .places import Places

_WORD = re.compile(r"[^\W\d]\w*|^\*$")  # the star is that of an import
_LONGEST_STRING = 300  # a longer one is prose, and what is evaluated is seen at that time
_IMPORT_STAR = opmap.get("IMPORT_STAR") or opmap.get("CALL_INTRINSIC_1")
_get_attribute = ModuleType.__getattribute__


def mentions(codes: Iterable[CodeType]) -> set[str]:
    names: set[str] = set()
    for code in codes:
        names.update(code.co_names)
        waiting = list(code.co_consts)
        while waiting:
            constant = waiting.pop()
            if type(constant) is str and len(constant) <= _LONGEST_STRING:
                names.update(_WORD.findall(constant))
            elif type(constant) in (tuple, frozenset):
                waiting += constant
    return names


def import_time_code(code: CodeType) -> list[CodeType]:
    """A module's code without its functions' bodies. Its lambdas belong to their statements."""
    found = [code]
    for child in children(code):
        if not child.co_flags & CO_OPTIMIZED or child.co_name.startswith("<generic"):
            found += import_time_code(child)
        elif child.co_name.startswith("<") or child.co_name == "__annotate__":
            found += family(child)
    return found


def reporting_module_type(places: Places, note: Callable[[str], None]) -> type[ModuleType]:
    """For modules that report the lookups which no mention in the project's code explains."""
    callers: dict[str, str] = {}

    def caller_of(file: str) -> str:
        is_machinery = file.startswith("<frozen importlib") or (
            places.is_runner(file) and not file.endswith("/monkeypatch.py")
        )
        return "runner" if is_machinery else "project" if places.in_project(file) else "library"

    def look_up(module: ModuleType, name: str) -> Any:
        __tracebackhide__ = True
        frame = sys._getframe(1)
        code = frame.f_code
        caller = callers.get(code.co_filename)
        if caller is None:
            caller = callers[code.co_filename] = caller_of(code.co_filename)
        is_mentioned = caller == "project" and name != "__dict__" and name in code.co_names
        if not (is_mentioned or caller == "runner" or code.co_code[frame.f_lasti] == _IMPORT_STAR):
            if name != "__dict__":
                note(f"name:{name}")
            elif file := _get_attribute(module, name).get("__file__"):
                note(f"reflect:{places.in_project(file)}")
        return _get_attribute(module, name)

    return type("module", (ModuleType,), {"__getattribute__": look_up, "__module__": "builtins"})
