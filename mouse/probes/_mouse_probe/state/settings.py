"""Settings of the process and of the standard library, which no variable of a module shows."""

from __future__ import annotations

import _locale  # type: ignore[import-not-found,unused-ignore]
import _signal  # type: ignore[import-not-found,unused-ignore]
import _socket
import decimal
import gc
import logging
import posix
import random
import sys
import threading
import types
from operator import is_not
from typing import Any, Callable

from .changes import Change, Holder
from .fingerprints import ABSENT, describe, digest, digests, measure

_SIGNALS = [getattr(_signal, f"SIG{name}") for name in ("TERM", "HUP", "USR1", "USR2", "CHLD")]
_getcwd, _umask, _random_state = posix.getcwd, posix.umask, random.getstate
_THREADS = "the running threads"
_DEFAULT_LOGGER = (0, False, True, 0, 0)


def _mask() -> int:
    mask = _umask(0o22)
    _umask(mask)
    return mask


def _decimal_context() -> object:
    context = decimal.getcontext()
    traps = sorted(trap.__name__ for trap, is_set in context.traps.items() if is_set)
    return context.prec, context.rounding, context.Emin, context.Emax, traps


def _logging() -> object:
    found = {}
    for name, each in [("", logging.root), *logging.root.manager.loggerDict.items()]:
        if isinstance(each, logging.Logger):
            handlers = [
                handler
                for handler in each.handlers
                if "_pytest" not in type(handler).__module__
                and type(handler) is not logging.NullHandler
            ]
            settings = each.level, each.disabled, each.propagate, len(handlers), len(each.filters)
            if settings != _DEFAULT_LOGGER:
                found[name] = settings
    return logging.root.manager.disable, sorted(found.items())


def _csv_limit() -> object:
    return sys.modules["_csv"].field_size_limit() if "_csv" in sys.modules else 128 * 1024


_SETTINGS: dict[str, Callable[[], object]] = {
    "the working directory": _getcwd,
    "the umask": _mask,
    "the locale": lambda: _locale.setlocale(_locale.LC_ALL),
    "the decimal context": _decimal_context,
    "the logging set-up": _logging,
    "the recursion limit": sys.getrecursionlimit,
    "the limit on an integer's digits": getattr(sys, "get_int_max_str_digits", int),
    "the limit on a CSV field": _csv_limit,
    "the default timeout of sockets": _socket.getdefaulttimeout,
    "the garbage collector": gc.isenabled,
    "the signal handlers": lambda: describe(list(map(_signal.getsignal, _SIGNALS))),
    _THREADS: threading.active_count,
}
_RANDOM = Holder("the state of `random`", frozenset(random.__all__))
_MODULES = Holder("sys.modules", frozenset({"modules"}), is_global=True)


class Settings:
    def __init__(self) -> None:
        self._values = self._read()
        self._random = _random_state()
        self._modules = dict(sys.modules)

    def take(self) -> list[Change]:
        before, self._values = self._values, self._read()
        changes = [
            Change(_holder(name), "", digest(before[name]), *[digest(value)] * 2)
            for name, value in self._values.items()
            if value != before[name]
        ]
        if (state := _random_state()) != self._random:
            was, self._random = digest(str(hash(self._random[1]))), state
            changes.append(Change(_RANDOM, "", was, digest(str(hash(state[1]))), "drawn"))
        return changes + self._replaced_modules()

    def _replaced_modules(self) -> list[Change]:
        """A module that is simply imported is no change."""
        before, now = self._modules, dict(sys.modules)
        self._modules = now
        if len(before) == len(now) and not any(map(is_not, before.values(), now.values())):
            return []
        changes = [Change(_MODULES, name, "", ABSENT, ABSENT) for name in before.keys() - now]
        for name, module in now.items():
            if module is before.get(name, before):
                continue
            parent = name.rpartition(".")[0]
            # A real module's import may make others, as that of pyexpat does.
            came_with_it = parent in now and parent not in before and not _is_fake(now[parent])
            if name in before or (_is_fake(module) and not came_with_it):
                changes.append(Change(_MODULES, name, "", *digests(describe(type(module)))))
        return changes

    def _read(self) -> dict[str, str]:
        return {name: str(measure(_call, read)) for name, read in _SETTINGS.items()}


def _holder(name: str) -> Holder:
    if name == _THREADS:  # they end when they will, so only a test that counts them can tell
        return Holder(name, frozenset({"active_count", "activeCount", "_current_frames"}))
    return Holder(name, is_global=True)


def _call(read: Callable[[], object]) -> object:
    return read()


def _is_fake(module: Any) -> bool:
    if not issubclass(type(module), types.ModuleType):
        return True
    return not object.__getattribute__(module, "__dict__").get("__spec__")
