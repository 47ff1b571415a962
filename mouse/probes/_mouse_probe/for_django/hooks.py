"""Follows the project's TEST_RUNNER, whose own methods all still run."""

from __future__ import annotations

import unittest
from functools import partial, wraps
from typing import Any, Callable

from ..for_unittest.loading import Loader
from ..for_unittest.session import Resources, Session
from ..patching import replaced
from . import parallel
from .aliases import Aliases
from .warming import warm_up

_STEPS = ("build_suite", "get_databases", "setup_databases", "teardown_databases", "run_checks")


class Hooks(Resources):
    def __init__(self, session: Session) -> None:
        self.error: Exception | None = None  # which manage.py may turn into an exit code
        self.has_a_runner = self.has_run_tests = False
        self._session = session
        self._aliases = Aliases(session.recorder)
        self._is_running = self._is_warm = False
        self._databases: Any = None
        self._set_up: Callable[[], Any] = lambda: None
        self._tear_down: Callable[[Any], Any] = lambda made: None
        self._made: list[Any] = []  # what `setup_databases` returned, until it is torn down
        self._has_own_teardown = False
        self._folders_made: list[str] = []

    def patch(self, module: Any) -> None:
        observer, original = self._session.recorder.observer, module.DiscoverRunner.__init__
        observer.places.runner = module.__file__
        if self._session.job.get("pause"):
            observer.on_folder = self._folders_made.append

        @wraps(original)
        def initialise(runner: Any, *args: Any, **options: Any) -> None:
            original(runner, *args, **options)
            if not self._is_running:  # or it is a test's own
                self._attach(runner)

        module.DiscoverRunner.__init__ = initialise

    def release(self) -> None:
        from django.db import connections

        if self._made:
            if not self._is_warm:  # so this is no fork yet
                self._is_warm = True
                warm_up()
            self._tear_down(self._made.pop())
        connections.close_all()

    def acquire(self) -> None:
        self._made.append(self._set_up())

    def hazard(self) -> str | None:
        observer = self._session.recorder.observer
        folders = (each for each in self._folders_made if not observer.places.is_installed(each))
        if self._has_own_teardown and (observer.written or any(folders)):
            return "the TEST_RUNNER makes files, and may remove them at the end of the session"
        return None

    def _attach(self, runner: Any) -> None:
        """On the instance, so that each hook is around the project's own method."""
        self.has_a_runner, self._tear_down = True, runner.teardown_databases
        ends = (getattr(type(runner), name) for name in ("run_tests", "teardown_test_environment"))
        self._has_own_teardown = any(each.__module__ != "django.test.runner" for each in ends)
        for name in (*_STEPS, "run_suite"):
            hook = partial(getattr(self, f"_{name}"), runner, getattr(runner, name))
            setattr(runner, name, partial(self._noting_errors, hook))

    def _noting_errors(self, hook: Callable[..., Any], *args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        try:
            return hook(*args, **options)
        except Exception as error:
            self.error = error
            raise

    def _build_suite(self, runner: Any, build: Callable[..., Any], *args: Any, **named: Any) -> Any:
        __tracebackhide__ = True
        from django.test import TestCase, TransactionTestCase

        session, job = self._session, self._session.job
        unittest.removeHandler()  # Django's would let a hanging test go on
        runner.failfast = runner.pdb = False
        if job["serial"] or job["record"] or job["coverage"] or job["tests"] is not None:
            runner.parallel = min(runner.parallel, 1)
        if runner.pattern not in (None, "test*.py"):
            session.recorder.patterns = [runner.pattern]
        if job["is_likely"]:  # as Django orders them, since they empty every table
            session.plan.goes_last = lambda test: (
                isinstance(test, TransactionTestCase) and not isinstance(test, TestCase)
            )
        loads_all = self._aliases.are_unknown
        runner.test_loader = Loader.like(runner.test_loader, session, loads_all=loads_all)
        suite = build(*args, **named)
        self._databases = None
        self._databases = self._aliases.of_the_whole_suite(runner.get_databases(suite))
        session.choose(suite)
        return parallel.without_idle_workers(runner, suite, job)

    def _get_databases(self, runner: Any, get: Callable[[Any], Any], suite: Any) -> Any:
        return get(suite) if self._databases is None else self._databases

    def _setup_databases(self, runner: Any, set_up: Callable[..., Any], **options: Any) -> Any:
        __tracebackhide__ = True
        self._set_up = partial(set_up, **options)
        self.acquire()
        return self._made[-1]

    def _teardown_databases(
        self, runner: Any, tear_down: Callable[..., Any], old_config: Any, **options: Any
    ) -> None:
        """Never twice: the settings then name the development database again."""
        __tracebackhide__ = True
        if self._made:
            self._made.pop()
            tear_down(old_config, **options)

    def _run_checks(self, runner: Any, check: Callable[..., Any], *args: Any, **named: Any) -> Any:
        __tracebackhide__ = True
        return check(*args, **named)

    def _run_suite(self, runner: Any, run: Callable[..., Any], *args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        from django.test.runner import ParallelTestSuite

        serial = self._outermost(unittest.TestSuite.run, partial(self._session.run, resources=self))
        spread = self._outermost(ParallelTestSuite.run, partial(parallel.run, self._session))
        with (
            replaced(unittest.TestSuite, "run", serial),
            replaced(ParallelTestSuite, "run", spread),
        ):
            return run(*args, **options)

    def _outermost(self, original: Callable[..., Any], own: Callable[..., None]) -> Any:
        def run(suite: Any, result: Any, *args: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            if self._is_running:
                return original(suite, result, *args, **options)
            self._is_running = self.has_run_tests = True
            try:
                own(suite, result, lambda: original(suite, result, *args, **options))
            finally:
                self._is_running = False
            return result

        return run
