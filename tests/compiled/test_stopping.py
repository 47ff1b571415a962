"""A run that is stopped finishes its test binary, and does nothing more."""

import asyncio
from collections.abc import Callable
from pathlib import Path

import pytest

from mouse.model.jobs import Job
from mouse.runners.process.stopping import stopping
from mouse.runners.protocol import Listener, Runner
from tests.compiled.support import runner_of
from tests.contract.stacks import cargo, go
from tests.harness import PATIENCE_S, Project, eventually
from tests.runners.strict import run_strictly


def stop_when(runner: Runner, began: Path, then: Callable[[], None]) -> None:
    async def scenario() -> None:
        run = asyncio.create_task(runner.run(Job(), Listener()))
        await asyncio.to_thread(eventually, began.exists)
        run.cancel()
        await asyncio.sleep(0)
        then()
        await asyncio.wait([run], timeout=PATIENCE_S)
        assert run.cancelled()

    run_strictly(scenario())
    assert stopping.take_warnings() == []


@pytest.mark.parametrize("name", ["go", "cargo"])
def test_the_running_binary_cleans_up_and_the_next_does_not_start(
    project: Project, name: str
) -> None:
    stack = {"go": go, "cargo": cargo}[name].STACK
    marker = project.root.parent / "marker"
    project.environ |= {"MARKER": str(marker), "GOFLAGS": "-p=1"}
    stack.prepare(project)
    for file, behaviour in (("first", "cleans"), ("second", "flaky")):
        path, text = stack.test_file(file, [behaviour])
        project.write({f"{file}/{path}" if name == "go" else path: text})
    hold = marker.with_suffix(".hold")
    hold.touch()

    stop_when(runner_of(project, name), marker.with_suffix(".began"), hold.unlink)

    assert (marker.with_suffix(".cleaned").exists(), marker.exists()) == (True, False)


def test_a_stopped_run_does_not_wait_for_its_build(project: Project) -> None:
    cargo.STACK.prepare(project)
    began = project.root.parent / "began"
    script = f"""
        fn main() {{
            std::fs::write("{began}", "").unwrap();
            std::thread::sleep(std::time::Duration::from_secs(600));
        }}
    """
    project.write({"build.rs": script, "tests/a.rs": ""})

    stop_when(runner_of(project, "cargo"), began, lambda: None)
