"""A stop lets Jest's and Vitest's running test finish, starts no other, and runs all clean-up."""

import asyncio
import json
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

import pytest

from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.runners.node.jest import JEST
from mouse.runners.node.vitest import VITEST
from mouse.runners.protocol import Listener, Runner
from tests.harness import Project, eventually
from tests.node import plain
from tests.node.sources import DiskSources
from tests.runners.strict import run_strictly

NOTE = 'const note = (word) => require("fs").appendFileSync("../log", `${word} `);'
TESTS = f"""{NOTE}
afterEach(() => note("each"));
afterAll(() => note("all"));
test("first", async () => {{
  note("began");
  while (require("fs").existsSync("../hold")) await new Promise((go) => setTimeout(go, 20));
  await new Promise((go) => setTimeout(go, 200));
  note("ended");
}}, 60_000);
test("second", () => note("second"));
describe("set up as it is declared", () => {{
  afterAll(() => note("inner"));
  test("third", () => note("third"));
}});
"""
FILES = {
    "a.test.js": TESTS,
    "b.test.js": f"{NOTE} note('later file'); test('b', () => {{}});",
    "down.cjs": f"{NOTE} module.exports = () => note('global');",
    "up.mjs": "import down from './down.cjs'; export const teardown = down;",
}
CLEANED = "began ended each inner all"


def runner_in(project: Project, script: str, settings: dict[str, Any]) -> Runner:
    if script.startswith("jest"):
        plain.install(project, script, "jest", jest={"transform": {}} | settings)
    else:
        plain.install(project, script, "vitest")
        config = json.dumps({"test": {"globals": True} | settings})
        project.write({"vitest.config.mjs": f"export default {config};"})
    project.write(FILES)
    return plain.runner_for(JEST if script.startswith("jest") else VITEST, project)


async def stop_in_the_first_test(
    project: Project, run: Coroutine[None, None, RunResult], runner: Runner
) -> str:
    log, hold = (Path(project.root.parent, name) for name in ("log", "hold"))
    hold.touch()
    task = asyncio.create_task(run)
    await asyncio.to_thread(eventually, lambda: log.exists() or task.done())
    task.cancel()
    await asyncio.to_thread(eventually, lambda: list(runner_scratch(project).glob("stop-*")))
    if runner.warm:  # a new config must not end the process yet
        project.write({"tsconfig.json": "{}"})
        runner.warm.is_ready(DiskSources(project), exactly=True)
    hold.unlink()
    await asyncio.wait([task])
    return log.read_text().strip()


def runner_scratch(project: Project) -> Path:
    return project.root.parent / "scratch"


@pytest.mark.parametrize(
    ("script", "settings"),
    [
        ("jest -i", {"globalTeardown": "./down.cjs"}),
        ("jest -w 1 --workerIdleMemoryLimit=2GB", {"globalTeardown": "./down.cjs"}),
        ("vitest run --no-file-parallelism", {"globalSetup": "./up.mjs"}),
    ],
    ids=["jest", "jest's worker", "vitest"],
)
def test_cold(project: Project, script: str, settings: dict[str, Any]) -> None:
    runner = runner_in(project, script, settings)

    log = run_strictly(stop_in_the_first_test(project, runner.run(Job(), Listener()), runner))

    assert log == f"{CLEANED} global"


@pytest.mark.parametrize("script", ["jest", "vitest run --no-file-parallelism"])
def test_warm(project: Project, script: str) -> None:
    runner, tree = runner_in(project, script, {}), DiskSources(project)
    warm = runner.warm
    assert warm

    async def scenario() -> str:
        await warm.prepare(tree)
        run = warm.run(Job(files=("a.test.js", "b.test.js"), is_likely=True), tree, Listener())
        return await stop_in_the_first_test(project, run, runner)

    try:
        assert run_strictly(scenario()) == CLEANED
    finally:
        warm.close()
