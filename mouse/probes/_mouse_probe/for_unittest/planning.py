"""Names the tests that were loaded, and cuts the suite down to those of the job."""

from __future__ import annotations

import ast
import math
import sys
import unittest
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any, Callable

from ..recorder import Recorder

_LAST = 10**9


def tests_in(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        for each in suite:
            yield from tests_in(each)
    elif suite is not None:
        yield suite


def keep_only(suite: Any, identities: set[int]) -> bool:
    """Whether any test is left."""
    if not isinstance(suite, unittest.BaseTestSuite):
        return id(suite) in identities
    suite._tests = [each for each in suite if keep_only(each, identities)]  # type: ignore[misc]
    return bool(suite._tests)


class Plan:
    def __init__(self, recorder: Recorder) -> None:
        # By `id`, since tests compare by name. Each is kept alive here, so no id is reused.
        self.origins: dict[int, tuple[str, ModuleType | None, Any]] = {}
        self.only_loaded: set[str] = set()  # files that are not of the job
        self.goes_last: Callable[[Any], bool] = lambda test: False
        self._recorder = recorder
        self._ids: dict[int, str] = {}

    def adopt(self, suite: Any, ids: list[str]) -> None:
        """For tests that were named in another process."""
        for test, test_id in zip(tests_in(suite), ids):
            self._ids[id(test)], self.origins[id(test)] = test_id, ("", None, test)

    def id_of(self, test: Any) -> str:
        if id(test) not in self._ids:
            if id(test) not in self.origins:  # no file of the project's, or made during the run
                file = self._recorder.current.get("file") or test.id().rpartition(".")[2]
                self.origins[id(test)] = file, None, test
            file, module, _ = self.origins[id(test)]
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

    def narrow(self, suite: Any) -> float:
        """Its first test's rank. The suites stay, since a project's own may set things up."""
        choice = self._recorder.choice
        if not isinstance(suite, unittest.BaseTestSuite):
            test_id = self.id_of(suite)
            if "::" not in test_id:  # a file that did not load may hold any test
                is_left_out = choice.has_run(test_id) or test_id in self.only_loaded
                return math.inf if is_left_out else 0
            rank = choice.rank(test_id) if choice.wants(test_id) else math.inf
            return rank + _LAST if self.goes_last(suite) else rank
        ranked = sorted(((self.narrow(each), each) for each in suite), key=lambda pair: pair[0])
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
