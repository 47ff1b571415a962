"""Vitest's counts, places and observations, with plain Vitest as the judge; and its warm path."""

import json
import shlex
import subprocess

import pytest

from mouse.model.errors import MouseError
from mouse.model.jobs import Job, job_for
from mouse.model.outcomes import SESSION, Outcome, RunResult, Target
from mouse.runners.node.vitest import VITEST, VitestRunner
from mouse.runners.protocol import Listener, Runner
from tests.daemon.support import processes_of
from tests.harness import Project
from tests.node import plain
from tests.node.sources import DiskSources
from tests.runners.strict import run_strictly

COUNTS = "[id] é/counts.test.ts"
ZOO = {
    "zoo.config.mts": """
        import { alias } from "./alias";
        const include = {
          name: "include",
          transform(code, id) {
            if (id.endsWith("price.ts")) this.addWatchFile(id.replace("price.ts", "part.txt"));
          },
        };
        export default {
          plugins: [include],
          resolve: { alias },
          test: {
            globals: true,
            setupFiles: ["./setup.js"],
            globalSetup: "./global.js",
            exclude: ["left-out.*", "node_modules"],
            reporters: [["json", { outputFile: "results.json" }]],
            server: { deps: { external: [/native/] } },
          },
        };
    """,
    "alias.ts": "export const alias = { '@': process.cwd() + '/src' };",
    "setup.js": "import './src/helper';",
    "global.js": "import seed from './src/seed'; export default () => { process.env.SEED = seed; };",
    "src/helper.js": "",
    "src/seed.js": "export default 'yes';",
    "src/price.ts": "export default (n: number) => n * 2;",
    "src/part.txt": "",
    "src/mocked.js": "import './unreached';",
    "src/unreached.js": "",
    "src/native.mjs": "import './deep.mjs';",
    "src/deep.mjs": "",
    "src/look.css": "a { color: red }",
    "data/words.txt": "hello",
    "data/rates.txt": "2",
    "left-out.test.js": "test('never', () => { throw new Error(); });",
    COUNTS: """
        test("twin", () => {});
        test("twin", async () => {
          console.log("said aloud");
          expect((await import("@/price")).default(1)).toBe(3);
        });
        test.skip("skipped", () => {});
        test.todo("todo");
        test("skips itself", (context) => context.skip());
        test.each([1, 2])("row %i (a+b)", (n: number) => expect(n).toBe(1));
        test.fails("expected", () => { throw new Error(); });
        test.fails("unexpected", () => {});
        test.concurrent("concurrent", async () => expect(process.env.MODE_OF).toBe("zoo"));
        let tries = 0;
        test("second time", { retry: 1 }, () => expect(++tries).toBe(2));
        test("slow", () => new Promise(() => {}), 20);
        test("new snapshot", () => expect(1).toMatchInlineSnapshot());
        describe("each", () => {
          beforeEach(() => { throw new Error("no fixture"); });
          test("victim", () => {});
        });
        describe("all", () => {
          beforeAll(() => { throw new Error("no database"); });
          test("victim", () => {});
        });
    """,
    "uses.test.js": """
        import { readFileSync, readdirSync } from "node:fs";
        import words from "./data/words.txt?raw";
        import "./src/look.css";
        import "./src/mocked";
        import "./src/native.mjs";
        vi.mock("./src/mocked", () => ({}));
        test("uses", async () => {
          expect([readFileSync("data/rates.txt"), readdirSync("data"), words]).toHaveLength(3);
          expect(process.env.SEED).toBe("yes");
          expect(1).toMatchSnapshot();
          vi.resetModules();
          Promise.reject(new Error("nobody listens"));
          await new Promise((resolve) => setTimeout(resolve));
        });
    """,
    "__snapshots__/uses.test.js.snap": "exports[`uses 1`] = `1`;\nexports[`obsolete 1`] = `1`;\n",
    "empty.test.js": "",
    "broken.test.ts": "const one: number = 1;\nconst = ;",
}


def vitest_in(project: Project, script: str, files: dict[str, str]) -> Runner:
    project.environ.pop("CI", None)  # where Vitest judges snapshots more strictly
    plain.install(project, script, "vitest")
    project.write(files)
    return plain.runner_for(VITEST, project)


def by_name(result: RunResult) -> dict[str, Outcome]:
    return {outcome.test_id.split(" > ", 1)[-1]: outcome for outcome in result.outcomes}


def test_a_whole_run_is_counted_placed_and_observed(project: Project) -> None:
    script = "MODE_OF=zoo vitest watch --coverage --bail 1 -c zoo.config.mts"
    zoo = vitest_in(project, script, ZOO)
    before = project.tree()

    result = plain.run(zoo, Job())

    assert project.tree() == before
    subprocess.run(
        ["node_modules/.bin/vitest", "run", "-c", "zoo.config.mts", "--no-cache", "counts", "uses"],
        cwd=project.root,
        env=project.environ | {"MODE_OF": "zoo"},
        capture_output=True,
    )
    own = json.loads((project.root / "results.json").read_text())
    tests = RunResult(outcomes=[each for each in result.outcomes if each.key != each.file])
    skipped = own["numPendingTests"] + own["numTodoTests"]
    # The test behind the failed `beforeAll` has no result, and is still to be run.
    assert plain.tallies(tests) == (own["numPassedTests"], own["numFailedTests"], skipped - 1)
    assert (plain.tallies(tests), result.stopped_early) == ((7, 5, 3), True)

    outcomes = by_name(result)
    errors = {name: outcome.error_info for name, outcome in outcomes.items() if outcome.error_info}
    twin = errors["twin #2"]
    assert (outcomes["twin #2"].line, twin.line, twin.output) == (2, 4, "said aloud\n")
    assert (errors["each > victim"].phase, errors["each > victim"].line) == ("setup", 18)
    assert (errors[COUNTS].message, errors[COUNTS].phase) == ("no database", "setup")
    assert "timed out" in errors["slow"].message
    assert outcomes["new snapshot"].passed
    assert "1 new snapshot" in result.warnings[0]
    assert outcomes["second time"].passed
    assert outcomes["second time"].hidden_error_info
    unhandled = errors["uses.test.js"]
    assert (unhandled.message, unhandled.line) == ("Unhandled Rejection: nobody listens", 12)
    assert "No test suite found" in errors["empty.test.js"].message
    assert (errors["broken.test.ts"].line, errors["broken.test.ts"].phase) == (2, "collect")

    usage = result.observations.usage
    set_up = {"setup.js", "src/helper.js"}
    uses = usage["uses.test.js"]
    assert usage[COUNTS].modules - set_up == {COUNTS, "src/price.ts", "src/part.txt"}
    assert uses.modules - set_up - {"src/mocked.js"} == {
        *("uses.test.js", "data/words.txt", "src/look.css", "src/native.mjs", "src/deep.mjs")
    }
    assert uses.reads == {"data/rates.txt", "__snapshots__/uses.test.js.snap"}
    assert (uses.listed, uses.spawns) == ({"data"}, False)
    session = usage[SESSION]
    assert session.modules == {"zoo.config.mts", "alias.ts", "global.js", "src/seed.js", *set_up}
    assert session.reads == {".env", ".env.local", ".env.test", ".env.test.local"}
    assert (session.listed, session.spawns) == (set(), False)
    assert zoo.is_test_file("a/new.spec.tsx", result.observations.patterns)
    assert not zoo.is_test_file("src/price.ts", result.observations.patterns)

    job = job_for([outcomes["twin #2"].target])
    again = plain.run(zoo, Job(files=(COUNTS, "left-out.test.js"), tests=job.tests))
    assert [(o.test_id, o.failed) for o in again.outcomes] == [(f"{COUNTS} > twin #2", 1)]
    assert shlex.split(zoo.rerun_command([outcomes["row 2 (a+b)"].target])) == [
        *("MODE_OF=zoo", "npx", "vitest", "run", COUNTS, "-c", "zoo.config.mts"),
        r"--testNamePattern=^(row 2 \(a\+b\))$",
    ]


def test_projects_keep_their_pools_and_files_that_share_a_worker_share_its_loads(
    project: Project,
) -> None:
    shared = {"name": "shared", "isolate": False, "pool": "threads", "include": ["?.test.js"]}
    own = {"name": "own", "runner": "./runner.js", "pool": "vmThreads", "include": ["a.test.js"]}
    test = """
        import { expect, test } from "vitest";
        import { rate } from "./rate";
        test("rate", () => expect(globalThis.RATE ?? rate).toBe("2"));
    """
    files = {
        "vitest.config.mjs": "export default "
        + json.dumps({"test": {"projects": [{"test": shared}, {"test": own}]}}),
        "runner.js": "export { TestRunner as default } from 'vitest'; globalThis.RATE = '3';",
        "rate.js": "import fs from 'fs'; export const rate = fs.readFileSync('rate.txt', 'utf8');",
        "rate.txt": "2",
        "a.test.js": test,
        "b.test.js": test,
    }

    result = plain.run(vitest_in(project, "vitest --no-file-parallelism", files), Job())

    assert {outcome.test_id: outcome.passed for outcome in result.outcomes} == {
        "a.test.js > rate [shared]": 1,
        "a.test.js > rate [own]": 0,
        "b.test.js > rate": 1,
    }
    for file in ("a.test.js", "b.test.js"):
        used = result.observations.usage[file]
        assert "rate.js" in used.modules
        assert "rate.txt" in used.reads


def test_a_shuffled_run_can_be_repeated(project: Project) -> None:
    files = {"a.test.js": "test.each([...Array(12).keys()])('%i', () => {});"}
    runner = vitest_in(project, "vitest --globals --sequence.shuffle.tests --bail 1", files)
    assert isinstance(runner, VitestRunner)

    first = plain.run(runner, Job())
    again = plain.run(runner, Job(seed=first.seed, serial=True))

    assert first.seed
    assert [each.name for each in again.outcomes] == [each.name for each in first.outcomes]
    command = runner.seeded_rerun_command([Target.named("a.test.js")], first.seed)
    assert command.endswith(f"--globals --sequence.shuffle.tests --sequence.seed={first.seed}")


def test_the_warm_process_is_replaced_for_an_ignored_env_file(project: Project) -> None:
    files = {"a.test.js": "test('mode', () => expect(import.meta.env.VITE_MODE).toBe(undefined));"}
    warm, tree = (
        vitest_in(project, "vitest --globals", files).warm,
        DiskSources(project, ".env.local"),
    )
    assert warm

    async def failures() -> list[int]:
        await warm.prepare(tree)
        project.write({".env.local": "VITE_MODE=local"})
        result = await warm.run(Job(files=("a.test.js",)), tree, Listener())
        return [outcome.failed for outcome in result.outcomes]

    try:
        assert run_strictly(failures()) == [1]
    finally:
        warm.close()


def test_a_vitest_that_is_too_old_is_named(project: Project) -> None:
    project.write({"node_modules/vitest/package.json": '{"version": "0.34.6"}'})

    with pytest.raises(MouseError, match=r"Vitest 0\.34\.6 is too old"):
        plain.run(plain.runner_for(VITEST, project), Job())


def test_the_warm_path_sees_every_kind_of_change(project: Project) -> None:
    files = {
        "vitest.config.mjs": "export { default } from './settings.mjs';",
        "settings.mjs": "export default { define: { WANTED: 2 } };",
        "price/index.ts": "export { default } from './base';",
        "price/base.ts": "export default 2;",
        "price.test.js": """
            import { expect, test } from "vitest";
            import price from "./price";
            require("fs").writeFileSync("../worker", String(process.pid));
            test("price", () => expect(price, `in ${process.ppid}.`).toBe(WANTED));
        """,
    }
    warm, tree = vitest_in(project, "vitest --pool forks", files).warm, DiskSources(project)
    assert warm

    async def after(changes: dict[str, str], file: str = "price.test.js") -> tuple[str, str]:
        """The process that ran it and what it found, if it failed."""
        project.write(changes)
        [outcome] = (await warm.run(Job(files=(file,)), tree, Listener())).outcomes
        process, _, found = (
            outcome.error_info.message.rpartition(".: ") if outcome.error_info else ("",) * 3
        )
        return process, found.partition(" //")[0]

    async def edit() -> None:
        await warm.prepare(tree)
        assert (warm.is_ready(tree, exactly=True), warm.note) == (True, None)
        waiting = processes_of(project)
        assert await after({}) == ("", "")
        assert int((project.root.parent / "worker").read_text()) in waiting
        process, found = await after({"price/base.ts": "export default 3;"})
        assert found == "expected 3 to be 2"
        assert await after({"price.ts": "export default 4;"}) == (process, "expected 4 to be 2")
        (project.root / "price.ts").unlink()
        assert await after({}) == (process, "expected 3 to be 2")
        new = {"new.test.js": files["price.test.js"]}
        assert await after(new, "new.test.js") == (process, "expected 3 to be 2")
        other, found = await after({"settings.mjs": "export default { define: { WANTED: 5 } };"})
        assert (other != process, found) == (True, "expected 3 to be 5")

        project.write({"settings.mjs": "export default { test: { globalSetup: 'server.js' } };"})
        await warm.prepare(tree)
        assert "globalSetup" in str(warm.note)

    try:
        run_strictly(edit())
    finally:
        warm.close()


def test_tests_that_only_leaves_out_are_named_until_it_is_removed(project: Project) -> None:
    test = 'import { it } from "vitest";\nit.only("a", () => {});\nit("b", () => {});\n'
    unmarked = test.replace(".only", "")
    runner = vitest_in(project, "vitest run", {"a.test.js": test, "b.test.js": unmarked})

    def named(job: Job) -> list[str]:
        return [omission.what for omission in plain.run(runner, job).omissions]

    expected = ["the tests that `.only` in a.test.js leaves out"]
    assert named(Job()) == named(Job(files=("b.test.js",))) == expected
    project.write({"a.test.js": unmarked})
    assert named(Job(files=("a.test.js",))) == []
