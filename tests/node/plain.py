"""Projects for Mocha, node:test and Playwright, and a way to their adapters in this process."""

import asyncio
import json
from collections.abc import Callable

from mouse.model.jobs import Job
from mouse.model.outcomes import Outcome, RunResult
from mouse.model.suite import Suite
from mouse.runners.protocol import Listener, Runner, RunnerContext, RunnerKind
from tests.contract.stack import FAILING_LINE, Behaviour
from tests.harness import Project
from tests.runners.environments import node_modules
from tests.runners.strict import run_strictly

BROKEN_FILE = ("test/broken.test.js", "const = ;\n")
_HEAD = """
const assert = require("node:assert");
const fs = require("node:fs");
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const isFirstTime = () =>
  !fs.existsSync(process.env.MARKER) && !fs.writeFileSync(process.env.MARKER, "");
"""
_BODIES = {
    "passes": "assert.equal(1 + 1, 2);",
    "fails": f"assert.equal(1 + 1, 3); // {FAILING_LINE}",
    "skipped": "",
    "hangs": "await sleep(600_000);",
    "crashes": "process.exit(3);",
    "flaky": "assert.equal(isFirstTime(), false);",
    "cleans": 'fs.writeFileSync(`${process.env.MARKER}.began`, "");\n'
    "  while (fs.existsSync(`${process.env.MARKER}.hold`)) await sleep(20);",
    "tardy": "await sleep(600_000 * isFirstTime());",
}


def install(project: Project, script: str, *packages: str, **fields: object) -> None:
    manifest = {"scripts": {"test": script}, "devDependencies": dict.fromkeys(packages, "*")}
    project.write({"package.json": json.dumps(manifest | fields)})
    (project.root / "node_modules").symlink_to(node_modules())


def remove_packages(project: Project) -> str:
    (project.root / "node_modules").unlink()
    return "npm install"


def test_files(
    definition: str, after_each: str = "test.afterEach"
) -> Callable[[str, list[Behaviour]], tuple[str, str]]:
    """For the contract; `definition` is a statement that defines `test`."""
    clean_up = f'{after_each}(() => fs.writeFileSync(`${{process.env.MARKER}}.cleaned`, ""));'

    def test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
        tests = (
            f"\ntest{'.skip' * (b == 'skipped')}('{b}', async () => {{\n  {_BODIES[b]}\n}});\n"
            for b in behaviours
        )
        hooks = clean_up * ("cleans" in behaviours)
        return f"test/{name}.test.js", definition + _HEAD + hooks + "".join(tests)

    return test_file


def runner_for(kind: RunnerKind, project: Project) -> Runner:
    scratch = project.root.parent / "scratch"
    scratch.mkdir(exist_ok=True)
    context = RunnerContext(
        root=project.root,
        suite=Suite(name=kind.name, runner=kind.name, language=kind.language),
        state=scratch,
        scratch=scratch,
        variables=project.environ,
        python=None,
        mask=str,
    )
    return kind.make(context)


def run(runner: Runner, job: Job) -> RunResult:
    result = run_strictly(runner.run(job, Listener()))
    assert (result.complete, result.errors) == (True, []), result.raw_output
    return result


def stop_once_started(runner: Runner) -> None:
    async def stop() -> None:
        started = asyncio.Event()
        task = asyncio.create_task(runner.run(Job(), Listener(started=lambda _: started.set())))
        task.add_done_callback(lambda _: started.set())
        await started.wait()
        task.cancel()
        await asyncio.wait([task])

    run_strictly(stop())


def tallies(result: RunResult) -> tuple[int, ...]:
    counts = ((each.passed, each.failed, each.skipped) for each in result.outcomes)
    return tuple(map(sum, zip(*counts, strict=True)))


def by_name(result: RunResult) -> dict[str, Outcome]:
    return {outcome.name: outcome for outcome in result.outcomes}


def errors(result: RunResult) -> dict[str, tuple[str, int | None]]:
    """The phase and line of each, by its test's name."""
    return {
        each.name: (each.error_info.phase, each.error_info.line)
        for each in result.outcomes
        if each.error_info
    }
