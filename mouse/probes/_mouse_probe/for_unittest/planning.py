"""Names the tests that were loaded, and cuts the suite down to those of the job."""

from __future__ import annotations

import ast
import math
import sys
import unittest
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..recorder import Recorder
from .loading import Loader, tests_in


class Plan:
    def __init__(self, recorder: Recorder, loader: Loader, suite: Any) -> None:
        self._recorder = recorder
        self._origins = loader.origins
        self._ids: dict[int, str] = {}
        for test in tests_in(suite):
            self.id_of(test)
        self._narrow(suite)

    def id_of(self, test: Any) -> str:
        if id(test) not in self._ids:
            if id(test) not in self._origins:  # no file of the project's, or made during the run
                file = self._recorder.current.get("file") or test.id().rpartition(".")[2]
                self._origins[id(test)] = file, None, test
            file, module, _ = self._origins[id(test)]
            self._ids[id(test)] = self._recorder.choice.unique(file + _name(test, module))
        return self._ids[id(test)]

    def note_sources(self, test: Any) -> None:
        """`load_tests` and doctests reach modules that no import statement of the file names."""
        observer = self._recorder.observer
        modules = [type(test).__module__]
        paths = []
        if doctest := getattr(test, "_dt_test", None):
            paths.append(doctest.filename)
            modules += [name for example in doctest.examples for name in _imports(example.source)]
        paths += [getattr(sys.modules.get(name), "__file__", None) for name in modules]
        own = (observer.places.in_project(path) for path in paths if path and path.endswith(".py"))
        observer.usage[observer.owner].modules.update(filter(None, own))

    def _narrow(self, suite: Any) -> float:
        """Its first test's rank. The suites stay, since a project's own may set things up."""
        choice = self._recorder.choice
        if not isinstance(suite, unittest.BaseTestSuite):
            test_id = self.id_of(suite)
            if "::" not in test_id:  # a file that did not load may hold any test
                return math.inf if choice.has_run(test_id) else 0
            return choice.rank(test_id) if choice.wants(test_id) else math.inf
        ranked = sorted(((self._narrow(each), each) for each in suite), key=lambda pair: pair[0])
        kept = [(rank, each) for rank, each in ranked if rank < math.inf]
        suite._tests = [each for _, each in kept]  # type: ignore[misc]
        return kept[0][0] if kept else math.inf


def _name(test: Any, module: Any) -> str:
    """`::Class::method` only where unittest can be asked for it by that name."""
    kind = type(test)
    if kind.__module__ == "unittest.loader":  # it stands for a module that failed or was skipped
        return ""
    if getattr(module, kind.__name__, None) is kind and not hasattr(test, "_dt_test"):
        return f"::{kind.__name__}::{test._testMethodName}"
    return f"::{test.id()}"


def _imports(source: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)) if "import" in source else ():
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
