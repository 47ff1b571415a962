"""Several suites in one project."""

import shutil
import socket
from pathlib import Path

from tests.harness import Project, counts, need
from tests.runners.environments import node_modules

SHOP = Path(__file__).parents[2] / "examples/shop"


def statuses(report: dict) -> dict[str, str]:
    return {suite["name"]: suite["status"] for suite in report["suites"]}


def suites_run_for(project: Project, *paths: str) -> set[str]:
    return {s["name"] for s in project.mouse("affected", "--json", *paths).report["test_suites"]}


def test_the_shop_has_one_status_for_three_runners(project: Project) -> None:
    need(shutil.which("chromium"), "Chromium")
    ignored = shutil.ignore_patterns("node_modules")
    shutil.copytree(SHOP, project.root, dirs_exist_ok=True, ignore=ignored)
    (project.root / "web/node_modules").symlink_to(node_modules())
    with socket.create_server(("127.0.0.1", 0)) as free:
        project.environ["PORT"] = str(free.getsockname()[1])

    report = project.wait()
    assert statuses(report) == {"api": "pass", "web": "pass", "browser": "unknown"}
    assert (counts(report), report["deferred_suites"]) == ((4, 0, 0), ["browser"])
    assert suites_run_for(project, "web/src/money.js") == {"web"}
    assert suites_run_for(project, "api/shop.py") == {"api"}

    assert statuses(project.run("--suite", "e2e")) == {"browser": "pass"}
    assert project.status()["deferred_suites"] == []

    project.replace("api/shop.py", "450", "460")
    assert statuses(project.wait()) == {"api": "fail", "web": "pass", "browser": "unknown"}

    (project.root / "mouse.toml").unlink()
    plan = project.mouse("affected", "--json", "--suite=unit", "--suite=e2e", ".").report
    assert {s["framework"]: s["type"] for s in plan["test_suites"]} == {
        "pytest": "unit",
        "vitest": "unit",
        "playwright": "e2e",
    }


def test_suites_run_side_by_side_or_in_order_and_one_that_cannot_run_stops_none(
    project: Project,
) -> None:
    meets = "touch ../{0}; until [ -e ../{1} ]; do sleep 0.02; done; touch ../{0}-done"
    project.write(
        {
            "mouse.toml": f"""
                [[suite]]
                name = "last"
                command = "test -e ../left-done -a -e ../right-done"
                after = ["left", "right", "absent"]
                [[suite]]
                name = "left"
                command = "{meets.format("left", "right")}"
                [[suite]]
                name = "right"
                command = "{meets.format("right", "left")}"
                [[suite]]
                name = "absent"
                command = "no-such-runner"
            """
        }
    )

    answer = project.mouse("run", "--all", "--json", "--retries=0", "--timeout=60")

    assert answer.exit_code == 2
    assert statuses(answer.report) == {
        "last": "pass",
        "left": "pass",
        "right": "pass",
        "absent": "error",
    }


def test_two_languages_in_one_folder_leave_each_other_alone(project: Project) -> None:
    project.write(
        {
            "package.json": '{"scripts": {"test": "node --test"}}',
            "sum.js": "exports.two = 2;",
            "sum.test.js": "require('node:test')('sum', () => require('./sum'));",
            "add.py": "",
            "test_add.py": "import add\ndef test_add(): pass",
            "prices.csv": "",
        }
    )
    assert counts(project.run("--all")) == (2, 0, 0)

    assert suites_run_for(project, "sum.js", "package.json") == {"node:test"}
    assert suites_run_for(project, "add.py") == {"pytest"}
    assert suites_run_for(project, "prices.csv") == {"pytest", "node:test"}
