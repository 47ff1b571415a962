"""Starts unittest as `python -m unittest` would, with the probe in it."""

from __future__ import annotations

import os
import sys
import unittest
import warnings
from typing import Any

from ..launch import begin, pose_as_main
from ..recorder import Recorder
from .loading import USUAL_PATTERN, Loader
from .planning import Plan
from .result import Result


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
        recorder = Recorder(started)
        recorder.perform(lambda: _run(recorder, started.job))


def _run(recorder: Recorder, job: dict[str, Any]) -> int:
    sys.argv[:] = [f"{os.path.basename(sys.executable)} -m unittest", *job["arguments"]]
    pose_as_main("unittest")
    _Program.finds_all = not job["has_command"]
    loader = Loader(recorder, finds_all=_Program.finds_all)
    program: Any = _Program(module=None, testLoader=loader)
    if getattr(program, "pattern", USUAL_PATTERN) != USUAL_PATTERN:
        recorder.patterns = [program.pattern]
    result = Result(recorder, Plan(recorder, loader, program.test))
    result.buffer = program.buffer
    recorder.send("collected")
    if program.warnings:
        warnings.simplefilter(program.warnings)
    result.startTestRun()  # projects patch these two in, to set a whole run up
    try:
        program.test(result)
    except KeyboardInterrupt as interruption:
        recorder.interrupted(interruption)  # now, in case tearing down hangs too
        result.tear_down()
        raise
    finally:
        result.stopTestRun()
    recorder.finish()
    recorder.is_complete = not result.shouldStop
    return int(bool(result.errors))
