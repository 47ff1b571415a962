"""The small project that the Node set-ups start from."""

import json
from collections.abc import Sequence

from benchmarks.setups import toolchains
from benchmarks.setups.model import Changes, Replace, Setup, Step

SUM = {"src/sum.js": "exports.sum = (a, b) => a + b;\n"}
BREAK = Step({"src/sum.js": Replace("a + b", "a - b")}, passes=False)
FIX = Step({"src/sum.js": Replace("a - b", "b + a")}, passes=True)
ADDS = 'assert.equal(require("../src/sum.js").sum(1, 2), 3);'
_DEFINITIONS = {
    "mocha": "const test = it;",
    "node:test": 'const test = require("node:test");',
    "playwright": 'const { test } = require("@playwright/test");',
    "jest": "",
}


def spec(body: str = ADDS, runner: str = "mocha", *, before: str = "") -> str:
    head = f'const assert = require("node:assert");\n{_DEFINITIONS[runner]}\n{before}'
    return f'{head}\ntest("works", async () => {{ {body} }});\n'


def tape(body: str = ADDS) -> str:
    return f'require("tape")("works", async (assert) => {{ {body} }});\n'


def package(scripts: str | dict[str, str], **fields: object) -> str:
    table = {"test": scripts} if isinstance(scripts, str) else scripts
    return json.dumps({"version": "1.2.3", "scripts": table, **fields}, indent=2) + "\n"


def setup(
    name: str,
    scripts: str | dict[str, str],
    files: Changes,
    *edits: Step,
    runner: str = "mocha",
    command: str = "npm test",
    writes: Sequence[str] = (),
    not_checked: Sequence[str] = (),
    in_ci: bool = False,
) -> Setup:
    """It passes at first. Without `edits`, the one that follows breaks `sum`."""
    return Setup(
        name=name,
        runner=runner,
        command=command,
        toolchain=toolchains.node,
        steps=[Step({"package.json": package(scripts), **SUM, **files}, True), *(edits or [BREAK])],
        writes=writes,
        not_checked=not_checked,
        in_ci=in_ci,
    )
