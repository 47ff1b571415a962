"""Jest's counts, places and observations, with plain Jest as the judge."""

import json
import shlex
import subprocess

import pytest

from mouse.model.jobs import Job, TimeLimits, job_for
from mouse.model.outcomes import SESSION, Outcome, RunResult
from mouse.model.suite import Suite
from mouse.runners.node.jest import JestRunner
from mouse.runners.protocol import Listener, RunnerContext
from tests.harness import Project
from tests.runners.environments import node_modules
from tests.runners.strict import run_strictly

ZOO = {
    "package.json": json.dumps(
        {"scripts": {"test": "MODE=zoo jest --coverage --bail -u -w 2 --config=zoo.mjs"}}
    ),
    "zoo.mjs": """
        import { mapper } from "./mapper.mjs";
        export default {
          moduleNameMapper: mapper,
          setupFiles: ["./setup.js"],
          globalSetup: "./global.js",
          testPathIgnorePatterns: ["left-out"],
          testResultsProcessor: "./writer.js",
        };
    """,
    "mapper.mjs": "export const mapper = { '^@/(.*)$': '<rootDir>/src/$1' };",
    "setup.js": "require('./src/helper');",
    "global.js": "module.exports = () => { process.env.SET_UP = require('./src/seed'); };",
    "writer.js": "module.exports = (r) => (require('fs').writeFileSync('results', ''), r);",
    "src/helper.js": "",
    "src/seed.js": "module.exports = 'yes';",
    "src/price.js": "module.exports = (n) => n * 2;",
    "data/rates.txt": "2",
    "left-out.test.js": "test('never', () => { throw new Error(); });",
    "[id] é/counts.test.js": """
        test("twin", () => {});
        test("twin", () => {
          console.log("said aloud");
          expect(require("@/price")(1)).toBe(3);
        });
        test.skip("skipped", () => {});
        test.todo("todo");
        test.each([1, 2])("row %i (a+b)", (n) => expect(n).toBe(1));
        test.failing("expected", () => { throw new Error(); });
        test.failing("unexpected", () => {});
        test.concurrent("concurrent", async () => expect(process.env.MODE).toBe("zoo"));
        test("counted", () => expect.assertions(1));
        test("slow", () => new Promise(() => {}), 20);
        describe("hook", () => {
          beforeAll(() => { throw new Error("no database"); });
          test("victim", () => {});
          test.skip("spared", () => {});
        });
    """,
    "retries.test.js": """
        jest.retryTimes(1);
        let tries = 0;
        test("second time", () => expect(++tries).toBe(2));
        test("never", () => expect(1).toBe(2));
    """,
    "uses.test.js": """
        const fs = require("fs");
        test("uses", () => {
          expect([fs.readFileSync("data/rates.txt", "utf8"), fs.readdirSync("data")]).toHaveLength(2);
          expect(process.env.SET_UP).toBe("yes");
          expect(1).toMatchSnapshot();
          require("child_process").execFileSync("true");
          require("net").createServer().listen(0, "127.0.0.1");
        });
        afterAll(() => { throw new Error("cannot tidy up"); });
    """,
    "__snapshots__/uses.test.js.snap": """
        // Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing

        exports[`uses 1`] = `1`;

        exports[`obsolete 1`] = `1`;
    """,
    "empty.test.js": "",
    "lost.test.js": "\nconst lost = 1;\nrequire('./nowhere');",
}
COUNTS = "[id] é/counts.test.js"


def jest_in(project: Project, files: dict[str, str]) -> JestRunner:
    project.write(files)
    (project.root / "node_modules").symlink_to(node_modules())
    state = project.root.parent / "scratch"
    state.mkdir()
    return JestRunner(
        RunnerContext(
            root=project.root,
            suite=Suite(name="jest", runner="jest", language="javascript"),
            state=state,
            scratch=state,
            variables=project.environ,
            python=None,
            mask=str,
        )
    )


def run(runner: JestRunner, job: Job) -> RunResult:
    return run_strictly(runner.run(job, Listener()))


def by_name(result: RunResult) -> dict[str, Outcome]:
    return {outcome.test_id.split(" › ", 1)[-1]: outcome for outcome in result.outcomes}


@pytest.fixture
def zoo(project: Project) -> JestRunner:
    return jest_in(project, ZOO)


def test_a_whole_run_is_counted_placed_and_observed(project: Project, zoo: JestRunner) -> None:
    before = project.tree()

    result = run(zoo, Job())

    assert project.tree() == before
    options = "--config=zoo.mjs --ci -i --json --forceExit --testResultsProcessor= --no-watchman"
    cache = f"--cacheDirectory={zoo.context.scratch / 'plain'}"
    plain = subprocess.run(
        ["node", zoo.program(), *options.split(), cache],
        cwd=project.root,
        env=project.environ | {"MODE": "zoo"},
        capture_output=True,
    )
    own = json.loads(plain.stdout)
    tests = [outcome for outcome in result.outcomes if outcome.key != outcome.file]
    assert (result.complete, result.errors) == (True, [])
    assert sum(test.passed for test in tests) == own["numPassedTests"] == 6
    assert sum(test.failed for test in tests) == own["numFailedTests"] == 7
    assert sum(test.skipped for test in tests) == own["numPendingTests"] + own["numTodoTests"] == 3

    outcomes = by_name(result)
    errors = {name: outcome.error_info for name, outcome in outcomes.items() if outcome.error_info}
    twin = errors["twin #2"]
    assert (outcomes["twin #2"].line, twin.line, twin.output) == (2, 4, "said aloud\n")
    assert (errors["hook › victim"].phase, errors["hook › victim"].line) == ("setup", 15)
    assert "Exceeded timeout" in errors["slow"].message
    assert "supposed to fail" in errors["unexpected"].message
    assert outcomes["second time"].passed
    assert outcomes["second time"].hidden_error_info
    assert errors["uses.test.js"].message == "cannot tidy up"
    assert "at least one test" in errors["empty.test.js"].message
    assert (errors["lost.test.js"].line, errors["lost.test.js"].phase) == (2, "collect")

    usage = result.observations.usage
    uses = usage["uses.test.js"]
    assert usage[COUNTS].modules == {COUNTS, "setup.js", "src/helper.js", "src/price.js"}
    assert usage[COUNTS].reads - {"package.json"} == {"[id] é/__snapshots__/counts.test.js.snap"}
    assert uses.reads - {"package.json"} == {"data/rates.txt", "__snapshots__/uses.test.js.snap"}
    assert (uses.listed, uses.spawns, usage[COUNTS].spawns) == ({"data"}, True, False)
    session = usage[SESSION]
    assert {"zoo.mjs", "mapper.mjs", "global.js", "src/seed.js", "src/helper.js"} <= session.modules
    assert "src/price.js" not in session.modules | session.reads
    assert (session.listed, session.spawns) == (set(), False)
    assert zoo.is_test_file("a/new.spec.tsx", result.observations.patterns)
    assert not zoo.is_test_file("src/price.js", result.observations.patterns)


def test_only_what_is_asked_for_and_collected_runs(project: Project, zoo: JestRunner) -> None:
    result = run(zoo, Job(files=(COUNTS, "left-out.test.js")))
    assert {outcome.file for outcome in result.outcomes} == {COUNTS}

    outcomes = by_name(result)
    again = run(zoo, job_for([outcomes["twin #2"].target]))
    assert [(o.test_id, o.failed) for o in again.outcomes] == [(f"{COUNTS} › twin #2", 1)]

    command = zoo.rerun_command([outcomes["row 2 (a+b)"].target])
    assert shlex.split(command) == [
        *("MODE=zoo", "npx", "jest", "-w", "2", "--config=zoo.mjs"),
        *(r"--testNamePattern=^(row 2 \(a\+b\))$", "--runTestsByPath", COUNTS),
    ]


def test_a_file_in_two_projects_runs_twice_and_survives_its_crashes(project: Project) -> None:
    projects = [{"displayName": name, "globals": {"SIDE": name}} for name in ("web", "api")]
    files = {
        "package.json": json.dumps({"jest": {"projects": projects}}),
        "sides.test.js": """
            test("exits", () => {
              if (SIDE === "web") process.exit(0);
            });
            test("after", () => {});
        """,
    }

    result = run(jest_in(project, files), Job())

    outcomes = by_name(result)
    assert {name: outcome.passed for name, outcome in outcomes.items()} == {
        "exits [web]": 0,
        "exits [api]": 1,
        "after [web]": 1,
        "after [api]": 1,
    }
    error_info = outcomes["exits [web]"].error_info
    assert error_info
    assert (error_info.ending, error_info.line, result.complete) == ("crashed", 2, True)


def test_a_test_that_crashes_or_hangs_in_a_worker_is_named(project: Project) -> None:
    files = {
        "package.json": json.dumps({"scripts": {"test": "jest -w 2"}, "jest": {"transform": {}}}),
        "crash.test.js": "test('dies', () => process.kill(process.pid, 9)); test('on', () => {});",
        "hang.test.js": "test('spins', () => { for (;;); });",
        "seed.test.js": """
            test("in a worker", () => {
              expect([process.execArgv, process.env.MOUSE_JOB]).toEqual([[], undefined]);
              expect([process.argv[1].includes("jest-worker"), jest.getSeed()]).toEqual([true, 7]);
            });
        """,
    }
    runner = jest_in(project, files)

    crashed = run(runner, Job(files=("crash.test.js", "seed.test.js"), seed=7))
    hung = run(runner, Job(files=("hang.test.js",), hang_limits=TimeLimits(test_s=0.1)))

    endings = {name: o.error_info and o.error_info.ending for name, o in by_name(crashed).items()}
    assert endings == {"dies": "crashed", "on": None, "in a worker": None}
    assert (crashed.complete, crashed.seed, hung.seed) == (True, 7, None)
    assert {n: o.error_info and o.error_info.ending for n, o in by_name(hung).items()} == {
        "spins": "timed_out"
    }


def test_a_rerun_keeps_the_settings_and_not_the_choice_of_files(project: Project) -> None:
    script = "jest src --watch --setupFiles ./a.js ./b.js --test-timeout 9 -t old --ci --shard 1/2"
    runner = jest_in(project, {"package.json": json.dumps({"scripts": {"test": script}})})

    assert runner.rerun_arguments(["a.test.js"], ["new"]) == [
        *("--setupFiles=./a.js", "--setupFiles=./b.js", "--testTimeout=9", "--ci"),
        *("--testNamePattern=^(new)$", "--runTestsByPath", "a.test.js"),
    ]
