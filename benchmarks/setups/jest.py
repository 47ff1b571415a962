"""Jest and Vitest."""

import json
from collections.abc import Sequence
from typing import Any

from benchmarks.setups import toolchains, vitest
from benchmarks.setups.model import Changes, Replace, Setup, Shell, Step

_SUM = {
    "sum.js": "exports.sum = (a, b) => a + b;\n",
    "sum.test.js": "test('sum', () => {\n  expect(require('./sum').sum(1, 2)).toBe(3);\n});\n",
}
_OTHER = {"other.test.js": "test('other', () => {});\n"}
_BREAK = {"sum.js": Replace("a + b", "a - b")}
_SNAPSHOT = "__snapshots__/sum.test.js.snap"
_HEADER = "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\n"
_WITH_SNAPSHOT = {
    "sum.test.js": "test('sum', () => expect(require('./sum').sum(1, 2)).toMatchSnapshot());\n",
    _SNAPSHOT: f"{_HEADER}exports[`sum 1`] = `3`;\n",
}
_LATE_LOG = {"late.test.js": "test('a', () => { setTimeout(() => console.log('late'), 300) });\n"}
_NEW_SNAPSHOT = {"new.test.js": "test('new', () => expect(1).toMatchSnapshot());\n"}


def _setup(
    name: str,
    script: str,
    files: Changes,
    *steps: Step,
    settings: dict[str, Any] | None = None,
    not_checked: Sequence[str] = (),
    in_ci: bool = False,
) -> Setup:
    """The project passes at first. It has no transformer, unless `settings` give it one."""
    manifest = {
        "scripts": {"test": script},
        "devDependencies": {"jest": "*"},
        "jest": {"transform": {}} | (settings or {}),
    }
    return Setup(
        name=f"Jest: {name}",
        runner="jest",
        command="npm test",
        toolchain=toolchains.node,
        steps=[Step({"package.json": json.dumps(manifest), **_SUM, **files}, True), *steps],
        not_checked=not_checked,
        in_ci=in_ci,
    )


_JEST = [
    _setup("a log after the last test", "jest -i", {}, Step(_LATE_LOG, False), in_ci=True),
    _setup(
        "a late log in a worker", "jest -w 2", _OTHER, Step(_LATE_LOG, True), Step(_BREAK, False)
    ),
    _setup(
        "a timer throws after the last test, and --forceExit hides it",
        "jest -i",
        {},
        Step({"sum.js": Replace(";", "; setTimeout(() => { throw 'late'; }, 1500);")}, False),
        Step({"package.json": Replace("-i", "-i --forceExit")}, True),
    ),
    _setup(
        "an orphaned snapshot file",
        "jest",
        _WITH_SNAPSHOT | _OTHER,
        Step({"sum.test.js": None}, False),
        Step({_SNAPSHOT: None}, True),
        Step({"__snapshots__/gone.test.js.snap": f"{_HEADER}exports[`a 1`] = `1`;\n"}, False),
        in_ci=True,
    ),
    _setup(
        "an obsolete snapshot",
        "jest",
        _WITH_SNAPSHOT | _OTHER,
        Step({"sum.test.js": _SUM["sum.test.js"]}, False),
        Step({_SNAPSHOT: None}, True),
    ),
    _setup(
        "a new snapshot, with and without --ci",
        "jest",
        {},
        Step(_NEW_SNAPSHOT, True),
        Step({"package.json": Replace('"test": "jest"', '"test": "jest --ci"')}, False),
    ),
    _setup(
        "the script updates snapshots",
        "jest -u",
        _WITH_SNAPSHOT,
        Step(_BREAK, True),
        not_checked=["snapshot update"],
    ),
    _setup(
        "a coverage threshold",
        "jest --coverage",
        {},
        Step({"sum.js": Replace(";", ";\nexports.unused = () => 0;")}, False, needs_full=True),
        settings={"coverageThreshold": {"global": {"functions": 100}}},
    ),
    _setup(
        "a global teardown checks for leftovers",
        "jest",
        {
            "leftovers.js": "module.exports = 0;\n",
            "down.js": "module.exports = () => { if (require('./leftovers')) throw Error('left'); };",
        },
        Step({"leftovers.js": Replace("0", "1")}, False),
        Step({"down.js": Replace("throw Error('left')", "process.exitCode = 3")}, False),
        Step({"leftovers.js": Replace("1", "0")}, True),
        settings={"globalTeardown": "./down.js"},
    ),
    _setup(
        "jest-junit, and a reporter that forbids skipped tests",
        "jest",
        {
            "strict.js": """
                module.exports = class {
                  onRunComplete(_, { numPendingTests }) {
                    require("fs").writeFileSync("skipped.txt", String(numPendingTests));
                    this.error = numPendingTests ? new Error("a test is skipped") : undefined;
                  }
                  getLastError() { return this.error; }
                };
            """
        },
        Step({"new.test.js": "test.skip('later', () => {}); test('now', () => {});"}, False),
        settings={
            "reporters": ["default", ["jest-junit", {"outputDirectory": "out"}], "./strict.js"]
        },
    ),
    _setup(
        "a results processor forbids todo tests",
        "jest --json --outputFile=results.json",
        {"gate.js": "module.exports = (r) => ({ ...r, success: r.success && !r.numTodoTests });"},
        Step({"sum.test.js": Replace("test(", "test.todo('more');\ntest(")}, False),
        settings={"testResultsProcessor": "./gate.js"},
    ),
    _setup(
        "a local transformer with no cache key",
        "jest",
        {
            "words.json": '{"from": "PLUS", "to": "+"}',
            "transform.cjs": """
                const { readFileSync } = require("fs");
                exports.process = (text) => {
                  const { from, to } = JSON.parse(readFileSync(`${__dirname}/words.json`));
                  return { code: text.replace(from, to) };
                };
            """,
            "sum.js": "exports.sum = (a, b) => a PLUS b;\n",
        },
        Step({"transform.cjs": Replace("from, to) }", "from, '*') }")}, False),
        Step({"transform.cjs": Replace("'*'", "to")}, True),
        Step({"words.json": Replace("+", "-")}, False),
        settings={"transform": {r"\.js$": "./transform.cjs"}},
        in_ci=True,
    ),
    _setup(
        "a local Babel plug-in",
        "jest -w 2",
        {
            **_OTHER,
            ".babelrc": '{"plugins": ["./plugin.js"]}',
            "plugin.js": """
                module.exports = () => ({
                  visitor: {
                    BinaryExpression({ node }) { if (node.operator === "%") node.operator = "+"; },
                  },
                });
            """,
            "sum.js": "exports.sum = (a, b) => a % b;\n",
        },
        Step({"plugin.js": Replace('"+"', '"-"')}, False),
        settings={"transform": {r"\.js$": "babel-jest"}},
    ),
    _setup(
        "code that works only outside a worker",
        "jest --maxWorkers=2",
        _OTHER,
        Step(
            {"sum.js": Replace("a + b", "(process.argv.includes('--maxWorkers=2') ? a + b : 0)")},
            False,
        ),
    ),
    _setup(
        "--detectLeaks",
        "jest -i --detectLeaks",
        {},
        Step({"sum.js": Replace(";", "; require('os').kept = exports;")}, False),
    ),
    _setup(
        "--selectProjects and -t leave failures out",
        "jest --selectProjects unit -t sum",
        {
            "broken.e2e.js": "test('sum', () => { throw Error(); });",
            "other.test.js": "test('other', () => { throw Error(); });",
        },
        Step(_BREAK, False),
        settings={
            "projects": [
                {"displayName": "unit", "transform": {}},
                {"displayName": "e2e", "transform": {}, "testMatch": ["**/*.e2e.js"]},
            ]
        },
    ),
    _setup(
        "--onlyChanged",
        "jest --onlyChanged",
        {"other.test.js": "test('other', () => { throw Error(); });"},
        Step({"sum.js": Replace("a + b", "b + a")}, True),
        Step({"sum.js": Replace("b + a", "b - a")}, False),
    ),
    _setup(
        "the last test file goes, with and without --passWithNoTests",
        "jest --passWithNoTests",
        _OTHER,
        Step(
            {
                "move": Shell("mkdir old && mv *.test.js old"),
                "package.json": Replace(
                    '"transform"', '"testPathIgnorePatterns": ["old"], "transform"'
                ),
            },
            True,
        ),
        Step({"package.json": Replace(" --passWithNoTests", "")}, False),
    ),
    _setup(
        "an environment of the project's own reads a file",
        "jest -w 2",
        {
            **_OTHER,
            "wanted.txt": "3",
            "environment.js": """
                const { readFileSync } = require("fs");
                module.exports = class extends require("jest-environment-node").TestEnvironment {
                  async setup() { this.global.WANTED = Number(readFileSync("wanted.txt")); }
                };
            """,
            "sum.test.js": "test('sum', () => expect(require('./sum').sum(1, 2)).toBe(WANTED));",
        },
        Step({"wanted.txt": "4"}, False),
        settings={"testEnvironment": "./environment.js"},
    ),
]

SETUPS = [*_JEST, *vitest.SETUPS]
