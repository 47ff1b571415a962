"""Small projects with ordinary set-ups, on which Mouse must agree with the project's own command."""

import importlib

from benchmarks.setups.model import Setup

_LISTS = ("command", "python", "node", "jest", "compiled", "jvm", "inputs", "flaky")


def all_setups() -> list[Setup]:
    modules = (importlib.import_module(f"{__name__}.{name}") for name in _LISTS)
    return [setup for module in modules for setup in module.SETUPS]
