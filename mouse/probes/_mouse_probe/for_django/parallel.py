"""Follows the workers of `--parallel`. What each has to say comes back with Django's own events."""

# ruff: noqa: N802
from __future__ import annotations

import multiprocessing
import os
import shutil
import signal
import sys
from contextlib import suppress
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

_pwrite = os.pwrite  # bound now, because tests mock `os`
_recorders: list[Recorder] = []  # a worker that is forked has its parent's


def without_idle_workers(runner: Any, suite: Any, job: dict[str, Any]) -> Any:
    """After the suite was narrowed. Django makes a database for each worker."""
    if not hasattr(suite, "subsuites"):
        return suite
    suite.subsuites = suite._tests
    runner.parallel = suite.processes = max(1, min(suite.processes, len(suite.subsuites)))
    if suite.processes == 1:
        return runner.test_suite(list(tests_in(suite)))
    shutil.rmtree(_folder(job), ignore_errors=True)
    os.makedirs(_folder(job))
    _keep_clones_in(_folder(job))
    return suite


def run(session: Session, suite: Any, result: Any, run_suite: Callable[[], object]) -> None:
    __tracebackhide__ = True
    recorder = session.recorder
    job = {**session.job, "by_hand": {}}
    _recorders[:] = [recorder]
    for part in suite.subsuites:
        part.mouse_ids = list(map(session.plan.id_of, tests_in(part)))
    start = partial(_start_worker, job, suite.processes, suite.init_worker.__func__)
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
    for worker in workers.dead:
        test_id = ""
        with suppress(OSError), open(f"{_folder(job)}/{worker.pid}", encoding="utf-8") as file:
            test_id = file.read().partition("\0")[0]
        if test_id:
            recorder.send("started", test_id=test_id, key=test_id)  # and it never finishes
        else:
            ending = f"a worker of --parallel exited with code {worker.exitcode} outside any test"
            recorder.send("command_failed", message=ending)
    recorder.is_complete = not (workers.dead or recorder.stopping.is_wanted)


class _Workers:
    """Django would wait for ever for a worker that has died. It keeps asking whether to stop."""

    def __init__(self, result: Any) -> None:
        self.dead: list[Any] = []
        self._others = set(multiprocessing.active_children())
        self._seen: set[Any] = set()
        should_stop = property(lambda _: self._check(), lambda _, value: None)
        result.__class__ = type("Result", (type(result),), {"shouldStop": should_stop})

    def _check(self) -> bool:
        self._seen |= set(multiprocessing.active_children()) - self._others
        self.dead = self.dead or [worker for worker in self._seen if worker.exitcode]
        return bool(self.dead)


class _Messages(Channel):
    """The file names the running test, in case the worker dies in it."""

    def __init__(self, file: str) -> None:
        self.waiting: list[tuple[str, dict[str, Any]]] = []
        self.descriptor = os.open(file, os.O_WRONLY | os.O_CREAT, 0o600)

    def send(self, kind: str, *, hold: bool = False, **fields: Any) -> None:
        self.waiting.append((kind, fields))
        if kind in ("started", "finished"):
            _pwrite(self.descriptor, f"{fields.get('test_id', '')}\0".encode(errors="replace"), 0)


def _start_worker(job: dict[str, Any], count: int, start: Callable[..., None], *args: Any) -> None:
    messages = _Messages(f"{_folder(job)}/{os.getpid()}")
    if not _recorders:
        _recorders.append(Recorder(observe(messages, job, "")))
        _keep_clones_in(_folder(job))
    recorder = _recorders[0]
    recorder.take(messages, job)
    recorder.stopping.defer_interrupts()
    recorder.observer.usage.clear()
    if PROBES in sys.path:
        sys.path.remove(PROBES)
    start(*args)
    # One that replaces a dead worker has no database. It takes no test, and the pool ends it.
    while sys.modules["django.test.runner"]._worker_id > count:
        signal.pause()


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


def _keep_clones_in(folder: str) -> None:
    """For workers that are not forked, Django copies a database in memory to the current folder."""
    from django.db.backends.sqlite3.creation import DatabaseCreation

    def redirect(name: str) -> None:
        original = getattr(DatabaseCreation, name)

        def method(*args: Any, **options: Any) -> Any:
            outer = os.getcwd()
            os.chdir(folder)
            try:
                return original(*args, **options)
            finally:
                os.chdir(outer)

        setattr(DatabaseCreation, name, method)

    for name in ("_clone_test_db", "_destroy_test_db", "setup_worker_connection"):
        if hasattr(DatabaseCreation, name):
            redirect(name)


def _folder(job: dict[str, Any]) -> str:
    """For what this run's workers leave. The next run empties it."""
    return f"{job['databases']}/workers-{os.environ['MOUSE_WORKER']}"
