"""A bug in Mouse is raised as itself, after the running test has finished and cleaned up."""

import asyncio
import os
import sys
import threading
import traceback
from pathlib import Path

import pytest

from mouse.model.jobs import Job
from mouse.model.suite import Suite
from mouse.runners.build import Output, run_in_shell
from mouse.runners.protocol import Listener, RunnerContext
from mouse.runners.registry import KINDS
from tests.harness import PATIENCE_S, Project

# The first test goes on until Mouse asks for a stop.
TESTS = """
    import os, pathlib, time, pytest

    SCRATCH = pathlib.Path(os.environ["SCRATCH"])

    @pytest.fixture
    def resource():
        yield
        pathlib.Path("cleaned").touch()

    def test_first(resource):
        pathlib.Path("began").touch()
        while not any(SCRATCH.glob("stop-*")):
            time.sleep(0.01)
        pathlib.Path("finished").touch()

    def test_second():
        pathlib.Path("second").touch()
"""


@pytest.fixture
def context(project: Project) -> RunnerContext:
    project.write({"pytest.ini": "[pytest]\n", "test_it.py": TESTS})
    (scratch := project.root.parent / "scratch").mkdir()
    return RunnerContext(
        root=project.root,
        suite=Suite(name="pytest", runner="pytest", language="python"),
        state=scratch,
        scratch=scratch,
        variables={**project.environ, "SCRATCH": str(scratch)},
        python=sys.executable,
        mask=str,
    )


def traces_in(root: Path) -> set[str]:
    return {"began", "finished", "cleaned", "second"} & set(os.listdir(root))


@pytest.mark.parametrize("kind", [KeyError, TimeoutError])
def test_a_listeners_exception_propagates_after_the_clean_up(
    context: RunnerContext, kind: type[Exception]
) -> None:
    def buggy(path: str) -> None:
        raise kind(path)

    runner = KINDS["pytest"].make(context)
    with pytest.raises(kind, match="began") as raised:
        asyncio.run(runner.run(Job(timeout_s=PATIENCE_S), Listener(wrote=buggy)))

    assert traceback.extract_tb(raised.tb)[-1].name == "buggy"
    assert traces_in(context.root) == {"began", "finished", "cleaned"}


def test_a_listeners_exception_is_not_lost_in_a_cancelled_run(context: RunnerContext) -> None:
    async def run() -> None:
        def buggy(path: str) -> None:
            if path != "began":
                raise KeyError(path)
            task.cancel()

        runner = KINDS["pytest"].make(context)
        task = asyncio.create_task(runner.run(Job(timeout_s=PATIENCE_S), Listener(wrote=buggy)))
        await task

    with pytest.raises(KeyError, match="finished"):
        asyncio.run(run())

    assert traces_in(context.root) == {"began", "finished", "cleaned"}


def test_a_readers_end_leaves_the_loop_free_and_outlasts_a_cancellation(
    context: RunnerContext,
) -> None:
    entered, released, ended = threading.Event(), threading.Event(), []

    class Slow(Output):
        def end(self, exit_code: int) -> None:
            entered.set()
            ended.append(released.wait(PATIENCE_S))
            super().end(exit_code)

    async def run() -> None:
        task = asyncio.create_task(run_in_shell(context, "true", Job(), Slow(100), {}))
        await asyncio.to_thread(entered.wait, PATIENCE_S)
        task.cancel()
        asyncio.get_running_loop().call_soon(released.set)
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(run())

    assert ended == [True]
