"""Mouse on the oldest SQLite that it supports, and on one before that."""

import subprocess
import sys

import pytest

from blackboard.database import OLDEST_SQLITE
from tests.harness import Project, counts, eventually, need
from tests.platforms import old_sqlite
from tests.runners import environments

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses LD_PRELOAD")

TESTS = """
    import os, pathlib
    import cart

    def test_add():
        assert cart.add(1, 2) == 3

    def test_flaky():
        marker = pathlib.Path(os.environ["MARKER"])
        has_run = marker.exists()
        marker.touch()
        assert has_run
"""


def use_sqlite(project: Project, release: str) -> str:
    """Returns the version that a Python now loads."""
    project.environ |= old_sqlite.variables(environments.location(release))
    command = [sys.executable, "-c", "import sqlite3; print(sqlite3.sqlite_version)"]
    version = subprocess.check_output(command, env=project.environ, text=True).strip()
    need(old_sqlite.RECIPES[release].endswith(version), "a Python with SQLite as a shared library")
    return version


def test_a_run_and_a_daemon_on_the_oldest(project: Project, tmp_path) -> None:
    assert use_sqlite(project, old_sqlite.OLDEST) == "{}.{}.0".format(*OLDEST_SQLITE)
    project.environ["MARKER"] = str(tmp_path / "marker")
    project.write({"cart.py": "def add(a, b):\n    return a + b\n", "test_cart.py": TESTS})
    project.write({"pytest.ini": "[pytest]\n"})
    mouse = project.mouse_unforked

    report = mouse("run", "--all", "--json").report
    assert report["errors"] == []
    assert [failure["classification"] for failure in report["failures"]] == ["flaky_candidate"]
    assert counts(mouse("wait", "--json").report)[1] == 0
    eventually(lambda: project.activity() == "idle")
    project.replace("cart.py", "a + b", "a - b")
    assert counts(mouse("wait", "--json").report) == (1, 1, 0)
    assert project.events("TEST_FAILED")
    assert mouse("history").exit_code == 0
    assert "intact" in mouse("doctor").out


def test_an_older_one_is_refused(project: Project) -> None:
    version = use_sqlite(project, old_sqlite.TOO_OLD)
    project.write({"mouse.toml": '[[suite]]\nname = "shell"\ncommand = "true"'})

    for command in ("run --all", "start"):
        answer = project.mouse_unforked(*command.split())

        assert answer.exit_code == 2
        assert answer.err == (
            f"mouse: this Python has SQLite {version}, which is too old;"
            " use a Python with SQLite 3.26 or later\n"
        )
