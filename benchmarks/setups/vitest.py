"""Vitest. The list in jest.py includes these."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from benchmarks.setups import toolchains
from benchmarks.setups.model import Changes, Replace, Setup, Step

_SUM = {
    "sum.js": "export const sum = (a, b) => a + b;\n",
    "sum.test.js": "import { sum } from './sum';\ntest('sum', () => expect(sum(1, 2)).toBe(3));\n",
}
_BREAK = {"sum.js": Replace("a + b", "a - b")}
_SNAPSHOT = "__snapshots__/sum.test.js.snap"
_NEW_SNAPSHOTS = {
    "new.test.js": """
        test("new", async () => {
          expect(1).toMatchSnapshot();
          expect(2).toMatchInlineSnapshot();
          await expect("3").toMatchFileSnapshot("three.txt");
        });
    """
}
_ONLY = {"sum.test.js": Replace("test(", "test.only(")}
_MODE = {"mode.test.js": "test('mode', () => expect(import.meta.env.VITE_MODE).not.toBe('bad'));"}
_CI = {"CI": "true"}


def _setup(
    name: str,
    script: str,
    files: Changes,
    *steps: Step,
    settings: dict[str, Any] | None = None,
    variables: Mapping[str, str] = {},
    not_checked: Sequence[str] = (),
    in_ci: bool = False,
) -> Setup:
    """The project passes at first."""
    manifest = {"type": "module", "scripts": {"test": script}, "devDependencies": {"vitest": "*"}}
    config = json.dumps({"test": {"globals": True} | (settings or {})})
    project = {
        "package.json": json.dumps(manifest),
        "vitest.config.js": f"export default {config};",
    }
    return Setup(
        name=f"Vitest: {name}",
        runner="vitest",
        command="npm test",
        toolchain=toolchains.node,
        steps=[Step({**project, **_SUM, **files}, True), *steps],
        variables=variables,
        not_checked=not_checked,
        in_ci=in_ci,
    )


SETUPS = [
    _setup(
        "an ignored .env.local",
        "vitest run",
        {**_MODE, ".gitignore": "*.local\n"},
        Step({".env.local": "VITE_MODE=bad\n"}, False),
        Step({".env.local": "VITE_MODE=good\n"}, True),
        in_ci=True,
    ),
    _setup(
        "--mode and envDir",
        "vitest run --mode staging",
        {
            **_MODE,
            ".gitignore": "*.local\n",
            "env/.env": "VITE_MODE=good\n",
            "vitest.config.js": "export default { envDir: 'env', test: { globals: true } };",
        },
        Step({"env/.env.staging.local": "VITE_MODE=bad\n"}, False),
        Step({"env/.env.staging.local": None}, True),
    ),
    _setup(
        "an unhandled rejection, then ignored",
        "vitest run",
        {},
        Step({"sum.js": Replace(";", "; Promise.reject(new Error('lost'));")}, False),
        Step({"package.json": Replace("run", "run --dangerouslyIgnoreUnhandledErrors")}, True),
    ),
    _setup("test.only under CI", "vitest", {}, Step(_ONLY, False), variables=_CI),
    _setup(
        "new snapshots and test.only outside CI",
        "vitest run",
        {},
        Step({**_NEW_SNAPSHOTS, **_ONLY}, True),
    ),
    _setup(
        "new and obsolete snapshots under CI",
        "vitest run",
        {},
        Step(_NEW_SNAPSHOTS, False),
        Step({"new.test.js": None}, True),
        Step({_SNAPSHOT: "exports[`gone 1`] = `1`;\n"}, False),
        variables=_CI,
    ),
    _setup(
        "a coverage threshold that updates itself",
        "vitest run",
        {},
        Step({"sum.js": Replace(";", ";\nexport const unused = () => 0;")}, False, needs_full=True),
        settings={
            "coverage": {"enabled": True, "thresholds": {"functions": 90, "autoUpdate": True}}
        },
        not_checked=["autoUpdate"],
    ),
    _setup(
        "--typecheck",
        "vitest run --typecheck",
        {
            "tsconfig.json": json.dumps(
                {
                    "compilerOptions": {"strict": True, "types": [], "lib": ["es5"]},
                    "include": ["*.ts"],
                }
            ),
            "price.ts": "export const price = 2;\n",
            "price.test-d.ts": """
                import { price } from "./price";
                declare const test: (name: string, body: () => number) => void;
                test("price", () => price);
            """,
        },
        Step({"price.ts": Replace("2", "'2'")}, False),
    ),
    _setup(
        "a global teardown sets the exit code",
        "vitest run",
        {
            "leftovers.js": "export default 0;\n",
            "global.js": """
                import leftovers from "./leftovers";
                export const teardown = () => { if (leftovers) process.exitCode = 1; };
            """,
        },
        Step({"leftovers.js": Replace("0", "1")}, False),
        settings={"globalSetup": "./global.js"},
    ),
    _setup(
        "a JUnit report, and a reporter that forbids skipped tests",
        "vitest run --reporter=junit --reporter=./strict.js --outputFile=junit.xml",
        {
            "strict.js": """
                import { writeFile } from "node:fs/promises";
                export default class {
                  async onTestCaseResult(test) {
                    await writeFile("last-test.txt", test.name);
                    if (test.result().state === "skipped") process.exitCode = 1;
                  }
                }
            """
        },
        Step({"new.test.js": "test.skip('later', () => {}); test('now', () => {});"}, False),
    ),
    _setup(
        "without isolation, a new file pollutes another",
        "vitest run --no-isolate --no-file-parallelism",
        {"clean.test.js": "test('clean', () => expect(globalThis.user).toBe(undefined));"},
        Step(
            {"login.test.js": f"test('login', () => {{ globalThis.user = 1; }});{' ' * 200}"}, False
        ),
    ),
    _setup(
        "--shard leaves a failure out",
        "vitest run --shard=2/2",
        {"other.test.js": "test('other', () => { throw Error(); });"},
        Step(_BREAK, False),
    ),
    _setup(
        "--changed",
        "vitest run --changed",
        {"other.test.js": "test('other', () => { throw Error(); });"},
        Step({"sum.js": Replace("a + b", "b + a")}, True),
        Step({"sum.js": Replace("b + a", "b - a")}, False),
    ),
    _setup(
        "the config loads an ignored file with dotenv",
        "vitest run",
        {
            ".gitignore": "secrets\n",
            "vitest.config.js": """
                import { config } from "dotenv";
                config({ path: "secrets" });
                export default { test: { globals: true } };
            """,
            "token.test.js": "test('token', () => expect(process.env.TOKEN).toBe(undefined));",
        },
        Step({"secrets": "TOKEN=1\n"}, False),
    ),
]
