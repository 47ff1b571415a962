"""Starts a runner as the project's command would, in the user's terminal. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import functools
import inspect
import json
import os
import runpy
import sys
from typing import Any

from .launch import leave_the_path


def main(described: str) -> None:
    job = json.loads(described)
    script, module = job["script"], job["module"]
    leave_the_path()
    if not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, os.path.dirname(script) if script else os.getcwd())
    sys.argv[:] = [script or module, *job["arguments"]]
    if module == "pytest":
        sys.exit(_run_pytest(job))
    if job["debugs"] and module == "behave":
        _stop_in_failing_steps()
    elif job["debugs"]:
        _stop_in_unittest(at_the_start=not job["is_failing"])
    if job["is_own_script"]:
        runpy.run_path(script, run_name="__main__")
    else:
        runpy.run_module(module, run_name="__main__", alter_sys=True)


def _run_pytest(job: dict[str, Any]) -> int:
    import pytest

    from .options import guard

    class Guards:
        given: frozenset[str] = frozenset()

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_load_initial_conftests(self, early_config: Any, parser: Any) -> Any:
            """Before pytest-cov reads the options."""
            usual = vars(parser.parse_known_args([]))
            given = vars(parser.parse_known_args(job["given"]))
            self.given = frozenset(name for name in given if given[name] != usual.get(name))
            guard(early_config.known_args_namespace, self.given, serial=job["serial"])
            yield

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_cmdline_main(self, config: Any) -> Any:
            guard(config.option, self.given, serial=job["serial"])
            yield

        def pytest_addoption(self, parser: Any, pluginmanager: Any) -> None:
            parser.addini("cache_dir", "Mouse sets this whether or not the cache is on.")

    return int(pytest.main([*job["options"], *job["arguments"]], plugins=[Guards()]))


def _stop_in_unittest(*, at_the_start: bool) -> None:
    import pdb
    import unittest

    def after(name: str) -> None:
        own = getattr(unittest.TestResult, name)

        def add(self: unittest.TestResult, *arguments: Any) -> None:
            own(self, *arguments)  # which takes unittest's own frames off the traceback
            if error := arguments[-1]:
                print(f"\n{error[0].__name__}: {error[1]}", file=sys.stderr)
                pdb.post_mortem(error[2])

        setattr(unittest.TestResult, name, add)

    for name in ("addError", "addFailure", "addSubTest"):
        after(name)
    own_run = unittest.TestCase.run

    def run(self: unittest.TestCase, result: Any = None) -> Any:
        name = self.id().rpartition(".")[2]
        method = getattr(self, name, None)
        if method and not inspect.iscoroutinefunction(method):
            setattr(self, name, functools.wraps(method)(lambda: pdb.runcall(method)))
        return own_run(self, result)

    if at_the_start:
        unittest.TestCase.run = run  # type: ignore[method-assign]


def _stop_in_failing_steps() -> None:
    import pdb
    from importlib import import_module

    match = import_module("behave.matchers").Match
    own_run = match.run

    def run(self: Any, context: Any) -> None:
        try:
            own_run(self, context)
        except Exception as error:
            print(f"\n{type(error).__name__}: {error}", file=sys.stderr)
            pdb.post_mortem(error.__traceback__)
            raise

    match.run = run
