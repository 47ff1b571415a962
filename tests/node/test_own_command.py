"""A Node suite's own command: what runs of it, what is left out, and how it stops."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from mouse.model.jobs import Job
from mouse.project.settings import Settings
from mouse.runners.detection import find_suites
from mouse.runners.node.mocha import MOCHA
from mouse.runners.node.node_test import NODE_TEST
from mouse.runners.node.plan import Plan
from mouse.runners.node.step import Line
from tests.harness import Project
from tests.node.plain import errors, install, run, runner_for, stop_once_started, tallies
from tests.runners.environments import NEWEST_NODE, location, node_modules


def _scripts(folder: Path, **scripts: str) -> None:
    (folder / "package.json").write_text(json.dumps({"scripts": scripts}))


@pytest.mark.parametrize(
    ("script", "narrowed", "runs_whole"),
    [
        ("eslint --fix $(git ls-files '*.js') && mocha", "true && mocha", False),
        ("npm --prefix web ci && mocha", "true && mocha", False),
        ("npm run lint && mocha", "true && mocha", False),
        ("mocha && cat lcov.info | coveralls", "mocha && true | true", False),
        ("mocha && playwright test && npm publish", "mocha && true && true", False),
        ("concurrently 'prettier -w .' mocha", "concurrently true mocha", False),
        (
            "mocha && react-scripts test -u",
            "mocha && react-scripts test  --ci --watchAll=false",
            True,
        ),
        ("c8 --all -r text eslint --fix . && mocha", "true && mocha", False),
        ("prettier a.in > a.js && mocha", None, True),
        ("if [ -f a ]; then mocha; fi", None, True),
        ("echo '&& npm ci' && mocha # && npm ci", None, False),
    ],
)
def test_steps(tmp_path: Path, script: str, narrowed: str | None, runs_whole: bool) -> None:
    _scripts(tmp_path, test=script, lint="eslint .")

    plan = Plan("npm test", tmp_path, runner="mocha")

    assert plan.rewritten(is_full=False).get(Line("test", script)) == narrowed
    assert (bool(plan.runs_whole), len(plan.invocations)) == (runs_whole, 1)


@pytest.mark.parametrize(
    ("root_script", "expected"),
    [
        ("npm test --workspaces", {"a": "save", "b": "save"}),
        ("pnpm -r test", {"a": "save", "b": "save"}),
        ("cd a && npm test", {"a": "save", "b": "manual"}),
        ("tsc -b && npm test -ws", {"mocha": "save", "a": "manual", "b": "manual"}),
        ("turbo run test", {"command": "save", "a": "manual", "b": "manual"}),
    ],
)
def test_a_root_script_decides_its_workspaces(
    project: Project, root_script: str, expected: dict[str, str]
) -> None:
    install(project, root_script, workspaces=["a", "b"])
    member = {"package.json": '{"scripts": {"test": "mocha"}}', "test/a.js": ""}
    files = {f"{name}/{path}": text for name in "ab" for path, text in member.items()}
    project.write(files)

    suites = find_suites(project.root, Settings(), files | {"package.json": ""})

    assert {suite.name: suite.when for suite in suites} == expected


@pytest.mark.parametrize(("manager", "lock"), [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")])
def test_other_package_managers(
    project: Project, monkeypatch: pytest.MonkeyPatch, manager: str, lock: str
) -> None:
    scripts = {"pretest": "git push", "test": "NODE_OPTIONS=--no-warnings mocha"}
    install(project, "", "mocha", scripts=scripts)
    check = f"require('assert')(process.env.npm_config_user_agent.startsWith('{manager}'))"
    project.write({lock: "", "test/a.js": f"it('knows its manager', () => {check});"})
    project.environ["PATH"] += f"{os.pathsep}{node_modules()}/.bin"
    monkeypatch.setenv("PATH", project.environ["PATH"])
    before = project.tree()

    result = run(runner_for(MOCHA, project), Job())

    assert [(each.name, each.passed) for each in result.outcomes] == [("knows its manager", 1)]
    assert [each.what for each in result.omissions] == ["git push"]
    assert project.tree() == before


def test_likely_runs_and_reruns_have_a_wrappers_variables(project: Project) -> None:
    install(project, "dotenv-cli -e ci.env -- mocha", "mocha")
    test = """
        it("is given its mode", () => require("assert").equal(process.env.MODE, "ci"));
        it("has no arguments", () => require("assert").equal(process.argv.length, 2));
    """
    project.write({"ci.env": "MODE=ci", "test/a.js": test})
    runner, job = runner_for(MOCHA, project), Job(files=("test/a.js",), is_likely=True)

    result = run(runner, job)

    assert tallies(result) == (2, 0, 0)
    rerun = runner.rerun_command([result.outcomes[0].target])
    assert subprocess.run(rerun, shell=True, cwd=project.root, capture_output=True).returncode == 0
    project.write({"ci.env": "MODE=dev"})
    assert tallies(run(runner, job)) == (1, 1, 0)
    assert runner.is_config("ci.env")


def test_a_test_that_two_steps_run_counts_in_each(project: Project) -> None:
    install(project, "MODE=a mocha && MODE=b mocha", "mocha")
    check = 'require("assert").equal(process.env.MODE, "a")'
    project.write({"test/a.js": f'it("passes", () => {{}}); it("fails second", () => {check});'})

    result = run(runner_for(MOCHA, project), Job())

    assert (tallies(result), set(errors(result))) == ((3, 1, 0), {"fails second"})


def test_a_test_that_has_finished_in_one_start_still_runs_in_the_next(project: Project) -> None:
    install(project, "MODE=a mocha && MODE=b mocha", "mocha")
    tests = """
        it("fails first", () => require("assert").equal(process.env.MODE, "b"));
        it("fails second", () => require("assert").equal(process.env.MODE, "a"));
    """
    project.write({"test/a.js": tests})
    runner = runner_for(MOCHA, project)
    first = run(runner, Job())
    assert first.stopped_early

    finished = frozenset(outcome.key for outcome in first.outcomes)
    rest = run(runner, Job(skip_tests=finished))

    assert [outcome.name for outcome in rest.outcomes if outcome.failed] == ["fails second"]


@pytest.mark.parametrize(("last", "runs"), [("rm began", True), ("mkdir deployed", False)])
def test_a_stopped_script_goes_on_only_to_clean_up(project: Project, last: str, runs: bool) -> None:
    install(project, f"mocha -t 0 && {last}", "mocha")
    tests = """
        const fs = require("fs");
        after(() => fs.writeFileSync("cleaned", ""));
        it("is running", async () => {
          fs.writeFileSync("began", "");
          const { stopFile } = JSON.parse(fs.readFileSync(process.env.MOUSE_JOB));
          while (!fs.existsSync(stopFile)) await new Promise((go) => setTimeout(go, 10));
        });
        it("never starts", () => fs.writeFileSync("started", ""));
    """
    project.write({"test/a.js": tests})

    stop_once_started(runner_for(MOCHA, project))

    made = {
        name
        for name in ("began", "cleaned", "started", "deployed")
        if (project.root / name).exists()
    }
    assert made == ({"cleaned"} if runs else {"cleaned", "began"})


def _use_newest_node(project: Project) -> None:
    project.environ["PATH"] = f"{location(NEWEST_NODE)}/bin:{project.environ['PATH']}"


def test_files_that_share_a_process_clash_as_they_do_by_hand(project: Project) -> None:
    _use_newest_node(project)
    install(project, "node --test --test-isolation=none")
    test = "require('node:test')('is first', () => { if (global.n) throw Error(); global.n = 1; });"
    project.write({"test/a.js": test, "test/b.js": test})
    runner = runner_for(NODE_TEST, project)

    result = run(runner, Job())

    assert [(o.file, o.failed) for o in result.outcomes] == [("test/a.js", 0), ("test/b.js", 1)]
    assert runner.reference().runs_whole


def test_nodes_own_threshold_counts_only_the_project_and_only_in_a_full_run(
    project: Project,
) -> None:
    _use_newest_node(project)
    install(project, "node --test --experimental-test-coverage --test-coverage-functions=100")
    project.write(
        {
            "a.js": "exports.used = () => 1;",
            "test/a.js": "require('node:test')('uses', () => void require('../a').used());",
        }
    )
    runner = runner_for(NODE_TEST, project)
    assert tallies(run(runner, Job())) == (1, 0, 0)

    project.write({"a.js": "exports.used = () => 1; exports.unused = () => 2;"})

    assert [o.test_id for o in run(runner, Job()).outcomes if o.failed] == ["npm test"]
    narrowed = run(runner, Job(files=("test/a.js",)))
    assert (tallies(narrowed), len(narrowed.omissions)) == ((1, 0, 0), 1)
