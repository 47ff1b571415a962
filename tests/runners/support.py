"""Plain pytest as the judge, and the ways to reach each of Mouse's paths."""

import re
import subprocess
from typing import Any

from tests.harness import Project
from tests.runners.environments import program

_TALLIES = ("passed|xpassed", "failed|errors?", "skipped|xfailed")

SHOP = {
    "shop.py": """
        RATE = 2

        def price(amount):
            return amount * RATE
    """,
    "test_shop.py": """
        from shop import price

        def test_price():
            assert price(3) == 6

        def test_nothing():
            assert price(0) == 0
    """,
}
# What takes each path: a function's body forks the late checkpoint, a constant the early one.
BODY_EDIT = ("shop.py", "amount * RATE", "amount * RATE * 5")
CONSTANT_EDIT = ("shop.py", "RATE = 2", "RATE = 3")

# Notes each process that loads the tests, and each that runs one.
REPORTS_ITS_PATH = """
    import os
    import pytest

    LOADED_BY = os.getpid()

    @pytest.fixture(autouse=True)
    def tell_the_path():
        with open(f"/proc/{os.getppid()}/cmdline") as parent:
            forked = "_mouse_probe" in parent.read()
        print("path:", "late" if LOADED_BY != os.getpid() else "early" if forked else "cold")
"""


def use(project: Project, environment: str, *plugins: str) -> None:
    project.environ["MOUSE_PYTHON"] = program(environment)
    project.environ["PYTEST_PLUGINS"] = ",".join(plugins)


def configure(project: Project, *lines: str) -> None:
    project.write({"pytest.ini": "\n".join(["[pytest]", *lines, ""])})


def plain_counts(project: Project, *arguments: str) -> tuple[int, ...]:
    """Passed, failed and skipped, from the closing line of pytest without Mouse."""
    command = [project.environ["MOUSE_PYTHON"], "-m", "pytest", "--continue-on-collection-errors"]
    # In the session's folder, so that each of xdist's workers does not compile pytest again.
    bytecode = {"PYTHONPYCACHEPREFIX": f"{project.environ['PYTEST_DEBUG_TEMPROOT']}/plain-bytecode"}
    output = subprocess.run(
        [*command, "--tb=no", *arguments],
        cwd=project.root,
        env=project.environ | bytecode,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    ).stdout
    closing = output.splitlines()[-1]
    assert " in " in closing, output
    return tuple(sum(map(int, re.findall(rf"(\d+) (?:{words})\b", closing))) for words in _TALLIES)


def run_cold(project: Project, *arguments: str) -> dict[str, Any]:
    return project.run("--all", "--retries=0", *arguments)


def likely_after(project: Project, edit: tuple[str, str, str]) -> dict[str, Any]:
    project.warm_up()
    seq = project.last_seq()
    project.replace(*edit)
    return project.result("likely", after=seq)["report"]


def failures(report: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {failure["test_name"]: failure for failure in report["failures"]}


def paths_taken(report: dict[str, Any]) -> set[str]:
    """By the failures of a project that has REPORTS_ITS_PATH as its conftest.py."""
    output = "\n".join(failure["output"] for failure in report["failures"])
    return set(re.findall(r"path: (\w+)", output))
