"""The options and hooks of Mocha, node:test and Playwright."""

from benchmarks.setups.model import Replace, Step
from benchmarks.setups.node_projects import ADDS, setup, spec

_TEST = {"test/sum.js": spec()}
_NODE = {"test/sum.js": spec(runner="node:test")}
_CHECKS = ADDS.replace("assert", 'require("node:assert")').replace("../", "./")


def _adding(text: str, *, passes: bool = False) -> Step:
    return Step({"test/new.js": text}, passes=passes)


SETUPS = [
    setup(
        "mocha: a timer throws after the last test",
        "mocha",
        _TEST,
        _adding(spec("setTimeout(() => assert.fail(), 1500);")),
        in_ci=True,
    ),
    setup(
        "mocha: one file gains a root hook that breaks another",
        "mocha",
        {"test/a.js": spec(), "test/b.js": spec("assert(!process.env.MODE);")},
        Step({"test/a.js": spec(before="beforeEach(() => { process.env.MODE = 1; });")}, False),
        in_ci=True,
    ),
    setup(
        "jest: a script of the project's reads the coverage report",
        "jest --coverage && node check.js",
        {
            "test/sum.test.js": spec(runner="jest"),
            "check.js": 'require("./coverage/coverage-final.json");',
            ".gitignore": "coverage/\n",
        },
        runner="command",
        writes=["coverage"],
    ),
    setup(
        "mocha: --exit ends it before a timer throws",
        "mocha --exit",
        _TEST,
        _adding(spec("setTimeout(() => assert.fail(), 9000);"), passes=True),
    ),
    setup(
        "mocha: --parallel has workers",
        "mocha --parallel --jobs 2",
        {
            "test/sum.js": spec(f"assert(process.env.MOCHA_WORKER_ID); {ADDS}"),
            "test/b.js": spec(""),
        },
    ),
    setup("mocha: --forbid-only", "mocha --forbid-only", _TEST, _adding("it.only('a', () => {});")),
    setup("mocha: --forbid-pending", "mocha --forbid-pending", _TEST, _adding("it('is to do');")),
    setup("mocha: --check-leaks", "mocha --check-leaks", _TEST, _adding(spec("global.leak = 1;"))),
    setup(
        "mocha: --fail-zero",
        "mocha --fail-zero --grep works",
        _TEST | {"test/b.js": "it('is left out', () => {});"},
        Step({"test/b.js": "it('is still left out', () => {});"}, passes=True),
        Step({"test/sum.js": Replace("works", "adds")}, passes=False),
    ),
    setup(
        "mocha: another file's .only hides a failure",
        "mocha",
        _TEST | {"test/z.js": "it.only('is focused', () => {});"},
        Step({"test/sum.js": Replace("3", "4")}, passes=True),
        Step({"test/z.js": Replace("it.only", "it")}, passes=False),
    ),
    setup(
        "mocha: a global teardown fails",
        "mocha -r ./fixtures.js",
        {
            "fixtures.js": f"exports.mochaGlobalTeardown = () => {{ {_CHECKS} }};",
            "test/a.js": spec(""),
        },
    ),
    setup(
        "mocha: a root hook fails",
        "mocha -r ./hooks.js --retries 1",
        {
            "hooks.js": f"exports.mochaHooks = {{ afterAll() {{ {_CHECKS} }} }};",
            "test/a.js": spec(""),
        },
    ),
    setup(
        "mocha: an optional, ignored module appears",
        "mocha",
        {
            ".gitignore": "local.js\n",
            "test/a.js": spec("let n = 1; try { n = require('../local'); } catch {} assert(n);"),
        },
        Step({"local.js": "module.exports = 0;"}, passes=False),
    ),
    setup(
        "node:test: a report goes to a file",
        "node --test --test-reporter=junit --test-reporter-destination=results.xml",
        _NODE,
        runner="node:test",
    ),
    setup(
        "node:test: an ignored file gives variables",
        "node --env-file=test.env --test",
        {
            ".gitignore": "test.env\n",
            "test.env": "MODE=ci\n",
            "test/a.js": spec('assert.equal(process.env.MODE, "ci");', "node:test"),
        },
        Step({"test.env": "MODE=dev\n"}, passes=False),
        runner="node:test",
    ),
    setup(
        "node:test: one shard of two",
        "node --test --test-shard=1/2",
        {"test/a.js": spec(runner="node:test"), "test/b.js": spec("assert.fail();", "node:test")},
        runner="node:test",
    ),
    setup(
        "node:test: tsx runs TypeScript",
        "tsx --test test/*.ts",
        {"test/sum.ts": spec(f"const one: number = 1; {ADDS}", "node:test")},
        runner="node:test",
    ),
    setup(
        "node:test: a named file is deleted",
        "node --test test/sum.js test/b.js",
        _NODE | {"test/b.js": spec("", "node:test")},
        Step({"test/b.js": None}, passes=False),
        runner="node:test",
    ),
    setup(
        "playwright: a global teardown fails",
        "playwright test",
        {
            "mouse.toml": '[[suite]]\nrunner = "playwright"\nwhen = "save"\n',
            "playwright.config.js": 'module.exports = { globalTeardown: "./end.js" };',
            "end.js": f"module.exports = () => {{ {_CHECKS} }};",
            "test/a.spec.js": spec("", "playwright"),
        },
        runner="playwright",
    ),
]
