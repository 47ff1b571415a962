"""Follows the workers of `--parallel`. What each has to say comes back with Django's own events."""

# ruff: noqa: N802
from __future__ import annotations

import multiprocessing
import os
import sys
from functools import partial
from types import SimpleNamespace
from typing import Any, Callable

from ..channel import Channel
from ..for_unittest.notes import Notes
from ..for_unittest.planning import Plan, tests_in
from ..for_unittest.result import Follower
from ..for_unittest.session import Session
from ..launch import PROBES, observe
from ..observer import SESSION
from ..recorder import Recorder

_recorders: list[Recorder] = []  # a worker that is forked has its parent's


def without_idle_workers(runner: Any, suite: Any, job: dict[str, Any]) -> Any:
    """After the suite was narrowed. Django makes a database for each worker."""
    if not hasattr(suite, "subsuites"):
        return suite
    suite.subsuites = suite._tests
    runner.parallel = suite.processes = max(1, min(suite.processes, len(suite.subsuites)))
    _keep_clones_out_of_the_project(job["databases"], os.getpid())
    return suite if suite.processes > 1 else runner.test_suite(list(tests_in(suite)))


def run(session: Session, suite: Any, result: Any, run_suite: Callable[[], object]) -> None:
    __tracebackhide__ = True
    recorder = session.recorder
    job = {**session.job, "by_hand": {}}
    _recorders[:] = [recorder]
    for part in suite.subsuites:
        part.mouse_ids = list(map(session.plan.id_of, tests_in(part)))
    start = partial(_start_worker, job, os.getpid(), suite.init_worker.__func__)
    suite.init_worker = SimpleNamespace(__func__=start)
    suite.runner_class = partial(_Runner, suite.runner_class)

    def relay(test: Any, messages: list[tuple[str, dict[str, Any]]]) -> None:
        for kind, fields in messages:
            recorder.send(kind, **fields)

    result.mouse_messages, result.failfast = relay, False
    workers = _Workers(result)
    spawns = recorder.observer.usage[SESSION].spawns
    recorder.send("collected")
    sys.path.append(PROBES)  # for workers that are not forked
    try:
        run_suite()
    finally:
        sys.path[:] = [each for each in sys.path if each != PROBES]
        recorder.observer.usage[SESSION].spawns = spawns
    if workers.has_lost_one:
        recorder.send("blind")  # so Mouse runs the rest in one process, to see which test it was
    recorder.is_complete = not (workers.has_lost_one or recorder.stopping.is_wanted)


class _Workers:
    """Django would wait for ever for a worker that has died. It keeps asking whether to stop."""

    def __init__(self, result: Any) -> None:
        self.has_lost_one = False
        self._others = set(multiprocessing.active_children())
        self._seen: set[Any] = set()
        should_stop = property(lambda _: self._check(), lambda _, value: None)
        result.__class__ = type("Result", (type(result),), {"shouldStop": should_stop})

    def _check(self) -> bool:
        self._seen |= set(multiprocessing.active_children()) - self._others
        self.has_lost_one |= any(worker.exitcode for worker in self._seen)
        return self.has_lost_one


class _Messages(Channel):
    def __init__(self) -> None:
        self.waiting: list[tuple[str, dict[str, Any]]] = []

    def send(self, kind: str, *, hold: bool = False, **fields: Any) -> None:
        self.waiting.append((kind, fields))


def _start_worker(job: dict[str, Any], parent: int, start: Callable[..., None], *args: Any) -> None:
    if not _recorders:
        _recorders.append(Recorder(observe(_Messages(), job, "")))
        _keep_clones_out_of_the_project(job["databases"], parent)
    recorder = _recorders[0]
    recorder.take(_Messages(), job)
    recorder.stopping.defer_interrupts()
    recorder.observer.usage.clear()
    if PROBES in sys.path:
        sys.path.remove(PROBES)
    start(*args)


class _Runner:
    """Runs one class's tests in a worker."""

    def __init__(self, own: Callable[..., Any], **options: Any) -> None:
        self._runner = own(**options)

    def run(self, suite: Any) -> Any:
        __tracebackhide__ = True
        recorder, run_suite = _recorders[0], suite.run
        plan = Plan(recorder)
        plan.adopt(suite, suite.mouse_ids)

        def run_followed(result: Any) -> Any:
            __tracebackhide__ = True
            result.__class__ = type("Result", (_Picklable, type(result)), {})
            Follower(recorder, plan, Notes(recorder), result).run(lambda: run_suite(result))
            return result

        suite.run = run_followed
        result = self._runner.run(suite)
        recorder.send_observations()
        recorder.observer.usage.clear()
        messages: Any = recorder.channel
        result.events.append(("mouse_messages", 0, messages.waiting))
        messages.waiting = []
        return result


class _Picklable:
    """Without tblib, Django ends the run at the first failure, which it cannot send."""

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, (Exception, Exception(err[0].__name__), None))  # type: ignore[misc]

    def addFailure(self, test: Any, err: Any) -> None:
        _Picklable.addError(self, test, err)

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            _Picklable.addError(self, test, err)


def _keep_clones_out_of_the_project(folder: str, parent: int) -> None:
    """For workers that are not forked, Django copies a database in memory to the current folder."""
    from django.db.backends.sqlite3.creation import DatabaseCreation

    original = DatabaseCreation.get_test_db_clone_settings

    def get_test_db_clone_settings(creation: Any, suffix: Any) -> Any:
        settings = original(creation, suffix)
        name = str(settings["NAME"])
        if name == f"{creation.connection.alias}_{suffix}.sqlite3":
            return {**settings, "NAME": f"{folder}/clone-{parent}-{name}"}
        return settings

    DatabaseCreation.get_test_db_clone_settings = get_test_db_clone_settings
