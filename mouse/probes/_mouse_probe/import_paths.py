"""Finds the imports that work under `python -m pytest`, and would fail under `pytest`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType
from typing import Any


def warning(names: Iterable[str]) -> str:
    return (
        f"Importing {', '.join(sorted(names)[:3])} works only because `python -m pytest` puts the"
        " current folder on sys.path; plain `pytest` would fail. Add `pythonpath = .` to pytest's"
        " settings, or set the suite's `command`."
    )


def relying_on_cwd(config: Any, test_files: list[str]) -> list[str]:
    cwd, import_mode = str(config.invocation_params.dir), config.option.importmode
    plugins = (str(getattr(each, "__file__", "")) for each in config.pluginmanager.get_plugins())
    own_files = test_files + [file for file in plugins if file.endswith("/conftest.py")]
    roots = dict(map(_import_root, own_files))
    if sys.path.count(cwd) != 1 or (import_mode != "importlib" and cwd in roots.values()):
        return []
    names = [
        name
        for name, module in list(sys.modules.items())
        if "." not in name and _is_directly_in(cwd, name, module) and roots.get(name) != cwd
    ]
    if import_mode == "importlib":  # it makes up packages for the folders of test files
        names = [n for n in names if not any(f.startswith(f"{cwd}/{n}/") for f in own_files)]
    path = sys.path[:]
    try:
        sys.path.remove(cwd)
        return sorted(name for name in names if not _can_be_found(name))
    finally:
        sys.path[:] = path


def _import_root(file: str) -> tuple[str, str]:
    """Its top-level name, and the folder that pytest puts on the path for it."""
    folder, name = os.path.split(file.removesuffix(".py"))
    while name and os.path.isfile(f"{folder}/__init__.py"):
        folder, name = os.path.split(folder)
    return name, folder


def _is_directly_in(folder: str, name: str, module: object) -> bool:
    if type(module) is not ModuleType:
        return False
    file = vars(module).get("__file__")
    if file:
        return file in (f"{folder}/{name}.py", f"{folder}/{name}/__init__.py")
    with suppress(Exception):
        return f"{folder}/{name}" in list(vars(module).get("__path__", ()))
    return False


def _can_be_found(name: str) -> bool:
    for finder in sys.meta_path:
        with suppress(Exception):
            if finder.find_spec(name, None):
                return True
    return False
