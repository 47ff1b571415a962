"""node:test's counts, places and observations, with `node --test` as the judge."""

import re
import subprocess

import pytest

from mouse.model.jobs import Job, job_for
from mouse.runners.node.arguments import Arguments
from mouse.runners.node.node_test import NODE_TEST
from tests.harness import Project
from tests.node.plain import by_name, errors, install, run, runner_for, tallies

_HEAD = 'const { after, before, describe, test } = require("node:test");'
ZOO = {
    "env.mjs": "process.env.SET_UP = 'yes';",
    "price.mjs": "export const price = 2;",
    "rates.txt": "2",
    "lib/other.spec.js": "throw new Error('not collected');",
    "test/script.js": "",
    "lib/[id] é.test.mjs": """
        import assert from "node:assert";
        import { readFileSync } from "node:fs";
        import test from "node:test";
        test("is set up", async () => assert(process.env.SET_UP && await import("../price.mjs")));
        test("reads", () => void readFileSync("rates.txt"));
    """,
    "zoo_test.js": f"""
        {_HEAD}
        const fail = () => {{ throw new Error("no"); }};
        describe("zoo (1+1)", () => {{
          test("twin", () => {{}});
          test("twin", () => {{ console.log("said"); fail(); }});
          test.todo("todo", fail);
          test("skips itself", (t) => t.skip());
        }});
        test("is slow", {{ timeout: 1 }}, () => new Promise((done) => setTimeout(done, 50)));
        test("parent", async (t) => {{
          await t.test("good child", () => {{}});
          await t.test("bad child", fail);
        }});
        describe("hooked", () => {{ before(fail); test("cancelled", () => {{}}); }});
    """,
}


def plain_counts(project: Project, command: str) -> tuple[int, ...]:
    command = command.replace("--test", "--test --test-reporter=tap", 1)
    said = subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True)
    return tuple(
        sum(map(int, re.findall(rf"^# (?:{words}) (\d+)$", said.stdout, re.M)))
        for words in ("pass", "fail|cancelled", "skipped|todo")
    )


def test_the_zoo_is_counted_as_node_counts_it_and_can_be_narrowed(project: Project) -> None:
    script = "node --import ./env.mjs --test"
    install(project, f"{script} --test-reporter junit --test-reporter-destination=results.xml")
    project.write(ZOO)
    before, runner = project.tree(), runner_for(NODE_TEST, project)

    result = run(runner, Job())

    assert tallies(result) == plain_counts(project, script) == (5, 5, 2)
    assert errors(result) == {
        "twin": ("call", 2),
        "is slow": ("call", 9),
        "parent": ("call", 10),
        "bad child": ("call", 2),
        "cancelled": ("setup", 2),
    }
    tests, used = by_name(result), result.observations.usage["lib/[id] é.test.mjs"]
    assert tests["twin"].error_info
    assert tests["twin"].error_info.output == "said\n"
    assert used.modules == {"lib/[id] é.test.mjs", "env.mjs", "price.mjs"}
    assert (used.reads, used.spawns) == ({"rates.txt"}, False)

    assert tallies(run(runner, Job(files=("lib/[id] é.test.mjs", "lib/other.spec.js")))) == (
        2,
        0,
        0,
    )
    chosen = [tests[name].target for name in ("twin", "bad child")]
    again = run(runner, job_for(chosen)).outcomes
    assert [(each.target, each.failed) for each in again] == [(test, 1) for test in chosen]
    assert plain_counts(project, runner.rerun_command(chosen[1:]))[:2] == (1, 2)
    assert project.tree() == before


def test_an_error_outside_any_test_is_a_failure(project: Project) -> None:
    install(project, "node --test checks/*.js")
    bodies = {
        "suite": "describe('suite', () => { after(() => { throw 1; }); test('fine', () => {}); });",
        "root": "after(() => { throw 1; }); test('fine', () => {});",
        "late": "test('fine', () => { setTimeout(() => { throw new Error('late'); }, 20); });",
        "exit": "test('fine', () => {}); process.on('exit', () => { process.exitCode = 1; });",
        "killed": "test('dies', () => process.kill(process.pid, 9)); test('fine', () => {});",
        "forced": "test('fine', () => {}); after(() => process.exit(0));",
    }
    project.write({f"checks/{name}.js": _HEAD + body for name, body in bodies.items()})
    runner = runner_for(NODE_TEST, project)

    result = run(runner, Job())

    assert runner.is_test_file("checks/new.js", result.observations.patterns)
    failures = {each.name: each.error_info.message for each in result.outcomes if each.error_info}
    assert tallies(result) == (6, 5, 0)
    assert "signal 9 " in failures.pop("checks/killed.js > dies")
    assert "late" in failures["checks/late.js"]
    assert set(failures) == {"suite", "checks/root.js", "checks/late.js", "checks/exit.js"}


@pytest.mark.parametrize(
    ("words", "options", "paths"),
    [
        ("-r a b --import c d", "-r a --import=c", "b d"),
        ("--import=c --flag -- d", "--import=c --flag", "d"),
        ("a --project b c --flag d", "--project=b --project=c --flag", "a d"),
    ],
)
def test_options_are_told_from_paths(words: str, options: str, paths: str) -> None:
    found = Arguments.of(words.split(), valued="-r --import", listed="--project")

    assert found == (options.split(), paths.split())
