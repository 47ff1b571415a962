"""A bug in a command is reported as Mouse's own, and never looks like a failed test."""

import subprocess
import sys

import pytest

from blackboard.location import state_dir
from tests.harness import BUG, Answer, Project

WITH_A_BUG = """
from mouse.cli import main
from mouse.engine.workspace.workspace import Workspace

def broken(*arguments):
    local = "hunter" + "2"
    raise KeyError("planted")

Workspace.__init__ = broken
main()
"""


def mouse_with_a_bug(project: Project, *arguments: str) -> Answer:
    command = [sys.executable, "-c", WITH_A_BUG, "-C", str(project.root), *arguments]
    ended = subprocess.run(command, env=project.environ, capture_output=True, text=True)
    return Answer(ended.returncode, ended.stdout, ended.stderr)


@pytest.mark.parametrize("command", ["run --all --json", "status --json", "history"])
def test_one_line_exit_code_2_and_the_traceback_in_the_log(project: Project, command: str) -> None:
    answer = mouse_with_a_bug(project, *command.split())
    log, path = project.log(), state_dir(project.root) / "daemon.log"
    path.unlink()  # or the fixture would fail the test for it

    [line] = answer.err.splitlines()
    assert answer.exit_code == 2
    assert BUG in line and str(path) in line
    assert log.count("Traceback") == 1 and "KeyError: 'planted'" in log
    assert "hunter2" not in log
    if "--json" in command:
        [error] = answer.report["errors"]
        assert (answer.report["status"], error["type"]) == ("error", "crash")
        assert BUG in error["message"]


def test_with_no_log_to_write_the_traceback_is_printed(project: Project) -> None:
    path = state_dir(project.root) / "daemon.log"
    path.mkdir()
    answer = mouse_with_a_bug(project, "history")
    path.rmdir()

    assert answer.exit_code == 2
    assert "KeyError: 'planted'" in answer.err and BUG in answer.err.splitlines()[-1]
