"""The figures of the Node runners are those that their tools print."""

import json
import re
import subprocess
from typing import Any

import pytest

from tests.harness import Project, counts
from tests.node.plain import install
from tests.runners.environments import node_modules

FIGURES = ("statements", "branches", "functions", "lines")
CART = """
    function total(prices, discount = 0) {
      let sum = 0; for (const price of prices) sum += price;
      if (discount) {
        return sum - discount;
      }
      return sum > 100 ? sum - 1 : sum;
    }
    function refund(price) {
      return price;
    }
"""
TESTS = """
test("adds", () => { if (total([1, 2]) !== 3) throw new Error("wrong"); });
test("is free", () => { if (total([]) !== 0) throw new Error("wrong"); });
"""
UNUSED = {"src/unused.js": "globalThis.unused = () => 1;\n", "src/skip.js": "globalThis.a = 1;\n"}


def write(project: Project, head: str, *, is_module: bool = False) -> None:
    export = "export { total };" if is_module else "module.exports = { total, refund };"
    source = '"../src/cart.js"'
    load = (
        f"import {{ total }} from {source}"
        if is_module
        else f"const {{ total }} = require({source})"
    )
    project.write(
        UNUSED
        | {
            "src/cart.js": f"{CART}    {export}\n",
            "test/cart.test.js": f"{head}\n{load};{TESTS}",
            "test/other.test.js": f'{head}\ntest("stands apart", () => {{}});\n',
        }
    )


def measured(project: Project) -> dict[str, Any]:
    before = project.tree()
    report = project.run("--threshold=1")
    assert (report["status"], counts(report)) == ("pass", (3, 0, 0)), report
    assert project.tree() == before
    return report["coverage"]


def printed(project: Project, command: str) -> str:
    variables = project.environ | {"NO_COLOR": "1", "OUT": str(project.root.parent / "by-hand")}
    variables["PATH"] = f"{node_modules()}/.bin:{variables['PATH']}"
    return subprocess.run(
        command, shell=True, cwd=project.root, env=variables, capture_output=True, text=True
    ).stdout


def row(table: str, name: str) -> list[float]:
    found = re.search(rf"{name}\s*((?:\|\s*[\d.]+\s*){{3,4}})\|", table)
    assert found, table
    return [pytest.approx(float(cell), abs=0.06) for cell in found[1].split("|")[1:]]


def affected_by(project: Project, path: str) -> list[str]:
    [suite] = project.mouse("affected", "--json", path).report["test_suites"]
    return suite["files"]


def test_vitest(project: Project) -> None:
    install(project, "vitest", "vitest", type="module")
    write(project, 'import { test } from "vitest";', is_module=True)
    settings = {
        "include": ["src/**"],
        "exclude": ["src/skip.js"],
        "thresholds": {"lines": 1, "functions": 99, "autoUpdate": True},
    }
    config = f"export default {{ test: {{ coverage: {json.dumps(settings)} }} }};\n"
    project.write({"vitest.config.js": config})

    coverage = measured(project)

    assert affected_by(project, "src/cart.js") == ["test/cart.test.js"]
    assert [file["file"] for file in coverage["uncovered_files"]] == [
        "src/unused.js",
        "src/cart.js",
    ]
    table = printed(project, "vitest run --coverage --no-cache --configLoader=native")
    assert [coverage[name] for name in FIGURES] == row(table, "All files")

    project.write({"vitest.config.js": config.replace('{"include"', '{provider: "istanbul", "a"')})
    report = project.run("--coverage")
    assert (report["status"], counts(report), report["coverage"]) == ("error", (3, 0, 0), None)
    assert "`npm install -D @vitest/coverage-istanbul`" in report["errors"][0]["message"]


def test_jest(project: Project) -> None:
    settings = {
        "collectCoverageFrom": ["src/*.js", "!src/skip.js"],
        "coverageThreshold": {"global": {"lines": 99}},
    }
    install(project, "jest", "jest", jest=settings)
    write(project, "")

    coverage = measured(project)

    assert affected_by(project, "src/cart.js") == ["test/cart.test.js"]
    assert coverage["uncovered_files"][1]["uncovered_lines"] == [4, 9]
    table = printed(project, 'jest -i --coverage --cacheDirectory="$OUT"')
    assert [coverage[name] for name in FIGURES] == row(table, "All files")


def test_node_test_needs_no_package(project: Project) -> None:
    install(project, "node --test")
    write(project, 'const { test } = require("node:test");')

    coverage = measured(project)

    table = printed(project, "node --test --experimental-test-coverage")
    assert [coverage[name] for name in ("lines", "branches", "functions")] == row(table, "cart.js")
    assert coverage["statements"] is None


@pytest.mark.parametrize(
    ("tool", "script", "head"),
    [
        ("c8", "node --test", 'const { test } = require("node:test");'),
        pytest.param("nyc", "mocha", "const test = it;", marks=pytest.mark.thorough),
    ],
    ids=["c8", "nyc"],
)
def test_the_projects_wrapper_with_its_options(
    project: Project, tool: str, script: str, head: str
) -> None:
    wrapped = f"{tool} --all --include 'src/*' -x src/skip.js --check-coverage -r html -r text"
    install(project, script, tool, scripts={"test": script, "cover": f"{wrapped} npm test"})
    write(project, head)

    coverage = measured(project)

    assert len(coverage["uncovered_files"]) == 2
    table = printed(project, f"{wrapped} --cache=false {script}")
    assert [coverage[name] for name in FIGURES] == row(table, "All files")
