"""Mocha's counts, places and observations, with plain Mocha as the judge."""

import json
import subprocess

from mouse.model.jobs import Job, job_for
from mouse.model.outcomes import SESSION
from mouse.runners.node.mocha import MOCHA
from mouse.runners.protocol import Listener
from tests.harness import Project
from tests.node.plain import by_name, errors, install, run, runner_for, tallies
from tests.runners.strict import run_strictly

ZOO = {
    ".mocharc.cjs": "module.exports = { ...require('./shared.cjs'), spec: 'spec/**/*.{js,mjs}' };",
    "shared.cjs": "module.exports = { ignore: 'spec/left-out.js', bail: true, parallel: false };",
    "env.js": "process.env.SET_UP = 'yes';",
    "price.mjs": "export const price = 2;",
    "rates.txt": "2",
    "spec/left-out.js": "it('never', () => { throw new Error(); });",
    "spec/root.js": "beforeEach(() => { global.isHooked = true; });",
    "spec/[id] é.mjs": """
        import assert from "node:assert";
        import { readFileSync } from "node:fs";
        import { price } from "../price.mjs";
        it("is set up", () => assert(global.isHooked && process.env.SET_UP && price));
        it("reads", () => void readFileSync("rates.txt"));
    """,
    "spec/zoo.js": """
        const fail = () => { throw new Error("no"); };
        describe("zoo", () => {
          it("twin (1+1)", () => {});
          it("twin (1+1)", () => { console.log("said"); fail(); });
          it("todo");
          it("skips itself", function () { this.skip(); });
          it("is slow", (done) => {}).timeout(1);
          it("is retried", function () { this.retries(1); this.test.currentRetry() || fail(); });
          for (const hook of ["before", "beforeEach", "afterEach", "after"]) {
            describe(hook, () => {
              global[hook](fail);
              it(`${hook} 1`, () => {});
              it(`${hook} 2`, () => {});
            });
          }
        });
    """,
}


def test_the_zoo_is_counted_as_mocha_counts_it_and_can_be_narrowed(project: Project) -> None:
    install(project, "mocha -r ./env.js -R xunit -O output=results.xml", "mocha")
    project.write(ZOO)
    before, runner = project.tree(), runner_for(MOCHA, project)

    result = run(runner, Job())

    plain = ["node_modules/.bin/mocha", "-r", "./env.js", "--no-bail", "-R", "json"]
    said = subprocess.run(plain, cwd=project.root, capture_output=True, text=True).stdout
    stats = json.loads(said.removeprefix("said\n"))["stats"]
    assert tallies(result) == (stats["passes"], stats["failures"], stats["pending"]) == (7, 6, 2)
    assert errors(result) == {
        "twin (1+1)": ("call", 1),
        "is slow": ("call", 7),
        "before 1": ("setup", 1),
        "beforeEach 1": ("setup", 1),
        "afterEach 1": ("teardown", 1),
        "after 2": ("teardown", 1),
    }
    tests, usage = by_name(result), result.observations.usage
    twin = tests["twin (1+1)"]
    assert twin.error_info
    assert (twin.test_id, twin.error_info.output) == ("spec/zoo.js > zoo > twin (1+1) #2", "said\n")
    assert tests["is retried"].hidden_error_info
    assert usage[SESSION].modules == {".mocharc.cjs", "shared.cjs", "env.js", "spec/root.js"}
    assert usage["spec/[id] é.mjs"].modules == {"spec/[id] é.mjs", "price.mjs"}
    assert usage["spec/[id] é.mjs"].reads == {"rates.txt"}
    assert not any(each.spawns or each.listed for each in usage.values())
    patterns = result.observations.patterns
    assert runner.is_test_file("spec/deep/new.js", patterns)
    assert not runner.is_test_file("spec/left-out.js", patterns)

    project.write({"spec/zoo.js": "process.exit(3);"})  # so it had better not be loaded
    assert tallies(run(runner, Job(files=("spec/[id] é.mjs", "spec/left-out.js")))) == (2, 0, 0)

    project.write(ZOO)
    chosen = [tests[name].target for name in ("after 2", "twin (1+1)")]
    assert [(o.target, o.failed) for o in run(runner, job_for(chosen)).outcomes] == [
        (chosen[1], 1),
        (chosen[0], 1),
    ]
    assert project.tree() == before

    command = runner.rerun_command([tests["is slow"].target])
    rerun = subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True)
    assert "0 passing" in rerun.stdout
    assert "1 failing" in rerun.stdout


def test_the_others_run_after_bad_files_and_crashes_in_a_child_process(project: Project) -> None:
    install(project, "mocha --expose-gc", "mocha", mocha={"parallel": True})
    project.write(
        {
            "test/a.js": "describe('half', () => { it('lost', () => {}); throw new Error('no'); });",
            "test/b.js": "process.exit(0);",
            "test/c.js": """
                describe("exits", () => { after(() => process.exit(0)); it("last", () => {}); });
                describe("fine", () => it("collects", () => gc()));
            """,
            "test/d.mjs": "import 'not-installed';",
        }
    )

    result = run(runner_for(MOCHA, project), Job())

    assert {outcome.test_id: outcome.failed for outcome in result.outcomes} == {
        "test/a.js": 1,
        "test/b.js": 1,
        "test/c.js > exits > last": 1,
        "test/c.js > fine > collects": 0,
        "test/d.mjs": 1,
    }


def test_what_only_kept_from_running_runs_once_it_is_removed(project: Project) -> None:
    install(project, "mocha", "mocha")
    project.write(
        {
            "test/a.js": "it.only('focused', () => {});",
            "test/b.js": "it('fails', () => { throw new Error(); });",
        }
    )
    assert project.run("--all")["summary"]["total"] == 1

    project.replace("test/a.js", "it.only", "it")

    assert project.run("test/a.js", "--retries=0")["status"] == "fail"


def test_a_file_alone_has_what_others_set_up_and_the_tests_that_its_hooks_make(
    project: Project,
) -> None:
    install(project, "mocha", "mocha")
    project.write(
        {
            "test/a.js": "global.unit = 1; it('sets a global', () => {});",
            "test/b.js": "require('tape').isExtended = true; it('extends a package', () => {});",
            "test/c.js": """
                describe("maker", () => {
                  before(() => describe("made", () => {
                    it("passes", () => void require("assert")(unit && require("tape").isExtended));
                    it("fails", () => { throw new Error(); });
                  }));
                  it("holds the place", () => {});
                });
            """,
            "test/d.js": "it('is loaded last', () => {});",
        }
    )
    runner = runner_for(MOCHA, project)
    assert tallies(run(runner, Job())) == (5, 1, 0)

    alone = run(runner, Job(files=("test/c.js",)))

    assert (tallies(alone), errors(alone)) == ((2, 1, 0), {"fails": ("call", 4)})
    assert errors(run(runner, job_for([by_name(alone)["fails"].target]))) == errors(alone)


def test_an_error_after_the_last_test_is_no_pass(project: Project) -> None:
    install(project, "mocha", "mocha")
    project.write(
        {"test/a.js": "it('leaves', () => void setTimeout(() => { throw 'late'; }, 1500));"}
    )

    result = run_strictly(runner_for(MOCHA, project).run(Job(), Listener()))

    [error_info] = [
        outcome.error_info for outcome in result.outcomes if outcome.test_id == "npm test"
    ]
    assert error_info
    assert "after the last test: late" in error_info.message
