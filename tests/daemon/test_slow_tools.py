"""The daemon goes on answering while a tool keeps it waiting."""

import os
import shlex
import shutil
import sys

import pytest

from tests.daemon.support import TOTAL, break_total, processes_of, spawn
from tests.harness import Project, eventually, failed_ids, need


class HeldTool:
    """Stands in front of a program. While it is held, calls whose arguments match do not return."""

    def __init__(self, project: Project, name: str, real: str, pattern: str) -> None:
        folder = project.root.parent / "held"
        folder.mkdir()
        self.program, self._hold, self._called = folder / name, folder / "hold", folder / "called"
        hold, called = (shlex.quote(str(path)) for path in (self._hold, self._called))
        self.program.write_text(
            f'#!/bin/sh\ncase "$*" in {pattern})\n'
            f"  while [ -e {hold} ]; do : > {called}; sleep 0.05; done\n"
            f'esac\nexec {shlex.quote(real)} "$@"\n'
        )
        self.program.chmod(0o755)
        project.environ["PATH"] = f"{folder}{os.pathsep}{project.environ['PATH']}"

    def hold(self) -> None:
        self._hold.touch()

    def await_call(self) -> None:
        eventually(self._called.exists)

    def release(self) -> None:
        self._hold.unlink()


def assert_answers(project: Project, tool: HeldTool) -> dict:
    tool.await_call()
    try:
        status = project.status()
    finally:
        tool.release()
    assert status["daemon"]["running"] and status["verified"] in ("none", "likely")
    return status


def test_while_git_is_asked_about_a_failure(shop):
    shop.git("init", "-q")
    git = HeldTool(shop, "git", shutil.which("git"), "*status*")
    shop.warm_up()
    git.hold()
    break_total(shop)
    assert_answers(shop, git)
    assert failed_ids(shop.wait()) == {TOTAL}


def test_while_the_interpreter_is_asked_at_the_start(shop):
    python = HeldTool(shop, "python", sys.executable, "*")
    shop.environ["MOUSE_PYTHON"] = str(python.program)
    python.hold()
    starting = spawn(shop, "start")
    assert assert_answers(shop, python)["daemon"]["activity"] == "starting"
    assert starting.wait() == 0
    assert shop.wait()["status"] == "pass"


def test_a_stop_does_not_wait_for_a_tool(shop):
    python = HeldTool(shop, "python", sys.executable, "*")
    shop.environ["MOUSE_PYTHON"] = str(python.program)
    python.hold()
    daemon = spawn(shop, "watch", "--detached")
    python.await_call()
    daemon.terminate()
    assert daemon.wait() == 0
    if sys.platform == "linux":
        eventually(lambda: not processes_of(shop))


@pytest.mark.parametrize("saves_again", [False, True])
def test_while_go_lists_its_packages(project, saves_again):
    need(go := shutil.which("go"), "Go")
    test = 'package a\nimport "testing"\nfunc TestA(t *testing.T) { if A() != 1 { t.Fail() } }\n'
    project.write(
        {
            "go.mod": "module example.invalid/shop\ngo 1.20\n",
            "mouse.toml": '[[suite]]\ncommand = "go test ./..."',
            "a/a.go": "package a\nfunc A() int { return 1 }\n",
            "a/a_test.go": test,
            "b/b.go": "package b\nfunc B() int { return 1 }\n",
        }
    )
    tool = HeldTool(project, "go", go, "list*")
    project.warm_up()
    tool.hold()
    project.replace("b/b.go", "1", "2")
    waiting = spawn(project, "wait")
    tool.await_call()
    if saves_again:  # the list that is on its way may lack this import
        source = 'package a\nimport "example.invalid/shop/b"\nfunc A() int { return b.B() }\n'
        project.write({"a/a.go": source})
    assert_answers(project, tool)
    assert waiting.wait() in ((0, 1) if saves_again else (0,))
    assert project.wait()["status"] == ("fail" if saves_again else "pass")
