import json

from tests.contract.stack import FAILING_LINE, Behaviour, Stack
from tests.harness import Project
from tests.runners.environments import node_modules

_HEAD = """
const fs = require("node:fs");
const sleep = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const isFirstTime = () =>
  !fs.existsSync(process.env.MARKER) && !fs.writeFileSync(process.env.MARKER, "");
afterEach(() => {
  const marker = process.env.MARKER;
  if (fs.existsSync(`${marker}.began`)) fs.writeFileSync(`${marker}.cleaned`, "");
});
"""
_BODIES = {
    "passes": "expect(1 + 1).toBe(2);",
    "fails": f"expect(1 + 1).toBe(3); // {FAILING_LINE}",
    "skipped": "",
    "hangs": "sleep(600_000);",
    "crashes": "process.exit(3);",
    "flaky": "expect(isFirstTime()).toBe(false);",
    "tardy": "sleep(600_000 * isFirstTime());",
    "cleans": "fs.writeFileSync(`${process.env.MARKER}.began`, '');"
    " while (fs.existsSync(`${process.env.MARKER}.hold`)) sleep(20);",
}


def _prepare(project: Project) -> None:
    manifest = {
        "scripts": {"test": "jest"},
        "devDependencies": {"jest": "*"},
        "jest": {"transform": {}},  # loading Babel would take most of each run
    }
    project.write({"package.json": json.dumps(manifest)})
    (project.root / "node_modules").symlink_to(node_modules())


def _test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    tests = (
        f"\ntest{'.skip' * (each == 'skipped')}('{each}', () => {{\n  {_BODIES[each]}\n}});\n"
        for each in behaviours
    )
    return f"test/{name}.test.js", _HEAD + "".join(tests)


def _remove_tool(project: Project) -> str:
    (project.root / "node_modules").unlink()
    return "npm install"


STACK = Stack(
    runner="jest",
    language="javascript",
    prepare=_prepare,
    test_file=_test_file,
    broken_file=("test/broken.test.js", "const = ;\n"),
    remove_tool=_remove_tool,
    startup_s=6,
)
