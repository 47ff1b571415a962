"""Starts unittest as `python -m unittest` would, with the probe in it."""

from __future__ import annotations

import os
import sys
import unittest
import warnings
from typing import Any

from ..launch import begin, pose_as_main
from .loading import USUAL_PATTERN, Loader
from .session import Resources, Session


class _Program(unittest.TestProgram):
    """Reads the command line and loads the tests, but leaves them to be run."""

    finds_all = False

    def createTests(self, *args: Any, **options: Any) -> None:  # noqa: N802
        if self.finds_all:
            self.test = self.testLoader.discover_all()  # type: ignore[attr-defined]
        else:
            super().createTests(*args, **options)

    def runTests(self) -> None:  # noqa: N802
        pass


def main(descriptor: int) -> None:
    if started := begin(descriptor, "unittest"):
        session = Session(started)
        session.perform(lambda: _run(session))


def _run(session: Session) -> int:
    job = session.job
    sys.argv[:] = [f"{os.path.basename(sys.executable)} -m unittest", *job["arguments"]]
    pose_as_main("unittest")
    _Program.finds_all = not job["has_command"]
    program: Any = _Program(module=None, testLoader=Loader(session, finds_all=_Program.finds_all))
    if getattr(program, "pattern", USUAL_PATTERN) != USUAL_PATTERN:
        session.recorder.patterns = [program.pattern]
    session.choose(program.test)
    result = unittest.TestResult()
    result.buffer = program.buffer
    if program.warnings:
        warnings.simplefilter(program.warnings)
    run = _Run(result)
    run.acquire()
    try:
        session.run(program.test, result, lambda: program.test(result), run)
    finally:
        run.release()
    return int(not result.wasSuccessful())


class _Run(Resources):
    """Projects patch `startTestRun` and `stopTestRun` in, to set a whole run up."""

    def __init__(self, result: unittest.TestResult) -> None:
        self._result = result
        self._is_started = False

    def acquire(self) -> None:
        self._is_started = True
        self._result.startTestRun()

    def release(self) -> None:
        if self._is_started:
            self._is_started = False
            self._result.stopTestRun()
