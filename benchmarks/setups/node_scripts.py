"""The shapes that a package's `test` script takes."""

from benchmarks.setups.model import Replace, Step
from benchmarks.setups.node_projects import ADDS, BREAK, FIX, package, setup, spec, tape

_TEST = {"test/sum.js": spec()}
_IDLE = spec("")
_HAS_MODE = f'assert.equal(process.env.MODE, "ci"); {ADDS}'
_ESLINT = {
    "eslint.config.js": 'module.exports = [{ rules: { "no-var": "error", "no-debugger": "error" } }];',
    "src/old.js": "",
}
_FIXABLE = {"src/old.js": "exports.f = () => { var a = 1; return a; };\n"}
_UNTESTED = Step(
    {"src/sum.js": Replace(";\n", ";\nexports.unused = () => {\n  return 1;\n};\n")},
    passes=False,
    needs_full=True,
)
_MEMBER = spec(ADDS.replace("../src", "../../../src"))

SETUPS = [
    setup(
        "npm: two Mocha scripts in a row",
        {
            "test": "npm run test:unit && npm run test:int",
            "test:unit": "mocha unit",
            "test:int": "mocha int",
        },
        {"unit/a.spec.js": _IDLE, "int/b.spec.js": spec()},
        BREAK,
        FIX,
        in_ci=True,
    ),
    setup(
        "npm: one test under two variables",
        "MODE=a mocha && MODE=b mocha",
        _TEST,
        Step({"src/sum.js": Replace("a + b", 'process.env.MODE === "b" ? 0 : a + b')}, False),
    ),
    setup(
        "npm: tape, and Mocha in another script",
        {"test": "tape test/*.js", "test:smoke": "mocha smoke"},
        {"test/sum.js": tape(), "smoke/s.spec.js": spec("assert.fail();")},
        runner="command",
        in_ci=True,
    ),
    setup(
        "npm: pretest copies the sources",
        {"pretest": "rm -rf dist && cp -r src dist", "test": "mocha"},
        {"test/sum.js": spec(ADDS.replace("src", "dist"))},
        BREAK,
        FIX,
        writes=["dist"],
        in_ci=True,
    ),
    setup(
        "npm: a generator stamps its output with the time",
        "node gen.js && mocha",
        {
            "gen.js": """
                const fs = require("fs");
                fs.writeFileSync("src/made.js", `// ${Date.now()}\\n${fs.readFileSync("sum.in")}`);
            """,
            "sum.in": "exports.sum = (a, b) => a + b;",
            "test/sum.js": spec(ADDS.replace("sum.js", "made.js")),
        },
        Step({"sum.in": Replace("+", "-")}, passes=False),
        Step({"sum.in": Replace("-", "+")}, passes=True),
        writes=["src/made.js"],
    ),
    setup(
        "npm: a type check comes first",
        "tsc --noEmit src/types.ts --lib es5 --typeRoots src && mocha",
        _TEST | {"src/types.ts": "export const one: number = 1;\n"},
        Step({"src/types.ts": Replace("= 1", '= "1"')}, passes=False),
    ),
    setup(
        "npm: dotenv gives a variable",
        "dotenv-cli -e .env.ci -- mocha",
        {".env.ci": "MODE=ci\n", "test/sum.js": spec(_HAS_MODE)},
        Step({"src/sum.js": Replace("a + b", "b + a")}, passes=True),
        Step({".env.ci": "MODE=dev\n"}, passes=False),
        in_ci=True,
    ),
    setup(
        "npm: cross-env sets NODE_OPTIONS",
        "cross-env NODE_OPTIONS=--expose-gc MODE=ci mocha",
        {
            "test/sum.js": spec(
                f'assert.equal(process.env.NODE_OPTIONS, "--expose-gc"); {_HAS_MODE}'
            )
        },
    ),
    setup(
        "npm: node starts the runner with a flag",
        "node --expose-gc node_modules/.bin/mocha",
        {"test/sum.js": spec(f"gc(); {ADDS}")},
    ),
    setup(
        "npm: a test reads npm's variables",
        "mocha",
        {
            "package.json": package("mocha", config={"port": "81"}),
            "test/sum.js": spec(
                'assert.equal(process.env.npm_package_config_port, "81");'
                f"assert(process.env.npm_execpath && !process.env.NODE_OPTIONS); {ADDS}"
            ),
        },
    ),
    setup(
        "npm: eslint comes first",
        {"test": "npm run lint && mocha", "lint": "eslint src"},
        _TEST | _ESLINT,
        Step({"src/old.js": "debugger;\n"}, passes=False, needs_full=True),
    ),
    setup(
        "npm: nested scripts rewrite the sources",
        {
            "pretest": "npm run lint -- --fix && npm run format",
            "test": "mocha",
            "lint": "eslint src",
            "format": "echo formatting && prettier --write src",
        },
        _TEST | _ESLINT | _FIXABLE,
        not_checked=["eslint src --fix", "prettier --write"],
    ),
    setup(
        "npm: tape after eslint --fix",
        "eslint --fix src && tape test/*.js",
        {"test/sum.js": tape()} | _ESLINT | _FIXABLE,
        runner="command",
        not_checked=["eslint --fix"],
    ),
    setup(
        "npm: tape under c8", "c8 -r html tape test/*.js", {"test/sum.js": tape()}, runner="command"
    ),
    setup("npm: c8 has a threshold", "c8 --100 -r lcov mocha", _TEST, _UNTESTED),
    setup(
        "npm: nyc checks coverage afterwards",
        {"test": "nyc mocha --timeout 0", "posttest": "nyc check-coverage --lines 100"},
        _TEST,
        _UNTESTED,
    ),
    setup(
        "npm: a post-script checks the README",
        {"test": "mocha", "posttest": "grep -q Usage README.md"},
        _TEST | {"README.md": "Usage"},
        Step({"README.md": "Use"}, passes=False, needs_full=True),
    ),
    setup(
        "npm: run-s gathers scripts",
        {"test": "run-s test:*", "test:a": "mocha unit", "test:b": "node --test checks/"},
        {"unit/a.spec.js": _IDLE, "checks/b.test.js": spec(runner="node:test")},
    ),
    setup(
        "npm: concurrently starts two runs",
        'concurrently "mocha unit" "mocha int" "prettier --write src"',
        {"unit/a.spec.js": spec(), "int/b.spec.js": _IDLE} | _FIXABLE,
        not_checked=["prettier --write"],
    ),
    setup(
        "npm: Jest and then Mocha, after a step",
        {"pretest": "mkdir lock && sleep 1 && rmdir lock", "test": "jest unit && mocha"},
        _TEST | {"unit/a.test.js": spec("", "jest")},
    ),
    setup(
        "npm: a shell script starts the runner",
        "./test.sh",
        {
            "test.sh": "#!/bin/sh\nset -e\nexport MODE=ci\nprettier --write src\nmocha\n",
            "test/sum.js": spec(_HAS_MODE),
        }
        | _FIXABLE,
        not_checked=["prettier --write"],
    ),
    setup(
        "npm: a later step does not follow a failure",
        "mocha && node -e \"require('./src/sum').sum(1, 2) === 3 || fs.writeFileSync('bad', '')\"",
        _TEST,
    ),
    setup("npm: failures are ignored", "mocha || true", _TEST, Step(BREAK.changes, passes=True)),
    setup(
        "npm: grep judges the output", "mocha -R tap | grep -q '^# fail 0'", _TEST, runner="command"
    ),
    setup(
        "npm: coverage is uploaded",
        "c8 mocha && (c8 report -r text-lcov | coveralls || exit 0) || exit 1",
        _TEST,
        not_checked=["coveralls"],
    ),
    setup(
        "npm: the root builds, then tests its workspaces",
        "",
        {
            "package.json": package(
                "cp src/sum.js packages/a/made.js && npm test --workspaces",
                workspaces=["packages/*"],
            ),
            "packages/a/package.json": package("mocha", name="a"),
            "packages/a/test/a.js": spec(ADDS.replace("src/sum", "made")),
        },
        writes=["packages/a/made.js"],
    ),
    setup(
        "npm: the root tests one workspace of two",
        "",
        {
            "package.json": package("npm test -w a", workspaces=["packages/*"]),
            "packages/a/package.json": package("mocha", name="a"),
            "packages/a/test/a.js": _MEMBER,
            "packages/b/package.json": package("mocha", name="b"),
            "packages/b/test/b.js": spec("assert.fail();"),
        },
    ),
    setup(
        "npm: the root changes folder",
        "cd packages/a && npm test",
        {"packages/a/package.json": package("mocha"), "packages/a/test/a.js": _MEMBER},
    ),
    setup(
        "npm: a configured command has two steps",
        "echo none",
        _TEST
        | {
            "mouse.toml": '[[suite]]\ncommand = "npx mocha && test ! -e stop.txt"\n',
        },
        Step({"stop.txt": ""}, passes=False),
        command="npx mocha && test ! -e stop.txt",
    ),
]
