"""Which suites a package's `test` script gives, whatever it starts."""

import pytest

from mouse.project.settings import Settings
from mouse.runners.detection import find_suites
from tests.harness import Project, counts
from tests.node.plain import install


@pytest.mark.parametrize(
    ("script", "paths", "runners"),
    [
        ("tape test/*.js", "test/a.js", {"command"}),
        ("tape test/*.js", "test/a.js playwright.config.js a.spec.js", {"command", "playwright"}),
        ("playwright test", "playwright.config.js a.spec.js", {"playwright"}),
        ("mocha checks", "checks/a.js", {"mocha"}),
        ("node --test $(find . -name '*.test.js')", "a.test.js", {"command"}),
        ("mocha `find test -type f`", "test/a.js .mocharc.json", {"command"}),
        ("mocha -g 'a$'", "test/a.js", {"mocha"}),
        ("c8 mocha && node check.js coverage/lcov.info", "test/a.js", {"command"}),
        ("c8 mocha && cat coverage/lcov.info | coveralls", "test/a.js", {"mocha"}),
        ("c8 node --test", "test/a.js", {"node:test"}),
    ],
)
def test_suites(project: Project, script: str, paths: str, runners: set[str]) -> None:
    install(project, script)
    files = dict.fromkeys(["package.json", *paths.split()], "")

    suites = find_suites(project.root, Settings(), files)

    assert sorted(suite.runner for suite in suites) == sorted(runners)


def test_tape_is_counted_as_it_counts_itself_with_each_failure_placed(project: Project) -> None:
    install(project, "tape 'test/**/*.js'", "tape")
    tests = """
        const test = require("tape");
        test("cart", (t) => {
          console.log("ok, so far");
          t.deepEqual({ a: [1] }, { a: [2] }, "holds #1: 'a'");
          t.skip("later");
          t.test("inner", async (t) => {
            t.pass();
            throw new Error("no");
          });
          t.end();
        });
    """
    project.write({"test/[id] é.js": tests, "test/b.js": "require('tape')(async (t) => t.ok(1));"})

    report = project.run("--all", "--retries=0")

    assert (counts(report), report["errors"]) == ((2, 2, 1), [])
    places = {(each["file"], each["line"]) for each in report["failures"]}
    assert places == {("test/[id] é.js", 4), ("test/[id] é.js", 8)}
