import socket
import sqlite3
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

from blackboard import Blackboard, platforms
from blackboard.location import state_dir
from mouse.doctor import state, watching
from mouse.project.tree import Tree
from tests.harness import Project

HOLDS_THE_LOCK = """
import pathlib, sys
from mouse.daemon.instance_lock import claim
print(claim(pathlib.Path(sys.argv[1])) is not None, flush=True)
sys.stdin.read()
"""


def errors_of(project: Project) -> dict[str, str]:
    answer = project.mouse("doctor", "--json")
    problems: list[dict[str, Any]] = [c for c in answer.report["checks"] if c["status"] == "fault"]
    assert (answer.exit_code, answer.report["status"]) == ((1, "fault") if problems else (0, "ok"))
    assert all(problem["mend"] for problem in problems)
    return {f["suite"] or f["subject"]: f"{f['finding']}; {f['mend']}" for f in problems}


def test_a_sound_project_is_left_as_it_is(project: Project, tmp_path: Path) -> None:
    project.write({"conftest.py": "open('ran', 'w')", "test_it.py": "def test_it(): pass"})
    Blackboard.of(project.root).close()
    everything = Project(tmp_path, {})
    before = everything.tree()
    answer = project.mouse("doctor")
    assert answer.exit_code == 0
    assert f"pytest {pytest.__version__}, as `{sys.executable} -m pytest`" in answer.out
    assert answer.out.endswith("No faults found.\n")
    project.environ["XDG_STATE_HOME"] = str(tmp_path / "unmade")
    assert "(not made yet)" in project.mouse("doctor").out
    assert everything.tree() == before


def test_the_reference_command_is_shown_beside_others_that_differ(project: Project) -> None:
    workflow = "jobs:\n  test:\n    steps:\n      - run: pip install . && pytest -m slow\n"
    project.write(
        {
            "test_it.py": "def test_it(): pass",
            "Makefile": "test:\n\t@python3 -m pytest -q\n",
            ".github/workflows/ci.yml": workflow,
        }
    )

    checks = project.mouse("doctor", "--json").report["checks"]

    own, other = (check for check in checks if check["subject"] == "command")
    assert (own["status"], other["status"]) == ("ok", "warning")
    assert own["finding"].endswith("-m pytest`")
    assert other["finding"].startswith(".github/workflows/ci.yml:4 runs `pytest -m slow`")


def test_every_problem_is_found_in_one_go(project: Project, tmp_path: Path) -> None:
    venv.create(tmp_path / "bare")
    project.environ["MOUSE_PYTHON"] = str(tmp_path / "bare")
    suites = {
        "no-pytest": 'runner = "pytest"',
        "no-python": 'command = "gone/python -m pytest"',
        "no-jest": 'runner = "jest"',
        "no-go": 'runner = "go"\nenv = {PATH = "/none"}',
        "no-ruby": 'runner = "rspec"\nenv = {PATH = "/none"}',
        "no-program": 'command = "hunter2-hunter2 --all"\nenv = {MY_TOKEN = "hunter2-hunter2"}',
        "not-executable": 'command = "./mouse.toml"',
        "sound": 'command = "cd . && true"',
    }
    tables = (f'[[suite]]\nname = "{name}"\n{rest}\n' for name, rest in suites.items())
    project.write({"mouse.toml": "".join(tables), ".env.test": "not a line"})
    folder = state_dir(project.root)
    (folder / "board").mkdir()
    (folder / "board/events.db").write_text("not a database" * 100)
    with closing(sqlite3.connect(folder / "state.db")) as store:
        store.execute("PRAGMA user_version = 999")

    problems = errors_of(project)
    assert problems.keys() == {*suites, "settings", "board", "results"} - {"sound"}
    assert "uv pip install --python" in problems["no-pytest"]
    assert problems["no-program"].startswith("*** is not installed")
    assert "damaged" in problems["board"] and "newer release" in problems["results"]
    assert not any("could not be checked" in problem for problem in problems.values())

    project.write({"mouse.toml": "retrys = 1"})
    project.environ["XDG_STATE_HOME"] = str(project.root / "mouse.toml")
    problems = errors_of(project)
    assert problems.keys() == {"settings", "state folder"}
    assert "'retries'" in problems["settings"]


def test_an_environment_whose_python_has_gone(project: Project) -> None:
    project.write({"test_it.py": "", ".venv/bin/activate": ""})
    (project.root / ".venv/bin/python").symlink_to(project.root / "gone")
    del project.environ["MOUSE_PYTHON"]
    project.environ["VIRTUAL_ENV"] = sys.prefix
    answer = project.mouse("doctor")
    assert answer.exit_code == 0 and ".venv/bin/python leads nowhere" in answer.out


def test_bridges_and_a_project_with_no_tests(project: Project) -> None:
    with socket.create_server(("127.0.0.1", 0)) as up, socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        brokers = [f"mqtt://127.0.0.1:{each.getsockname()[1]}/cart" for each in (up, down)]
        project.write({"mouse.toml": f"bridges = {[*brokers, 'a.jsonl', 'gone/b.jsonl']}"})
        checks = project.mouse("doctor", "--json").report["checks"]
    statuses = [check["status"] for check in checks if check["subject"] == "bridge"]
    assert statuses == ["ok", "fault", "ok", "fault"]
    [suites] = [check for check in checks if check["subject"] == "suites"]
    assert suites["status"] == "fault" and "no tests were found" in suites["finding"]
    assert project.tree().keys() == {"mouse.toml"}


def test_limits_and_mounts(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    root = tmp_path / "project"
    for name in ("a/b", "c", "node_modules/d/e"):
        (root / name).mkdir(parents=True)
    tree = Tree(root, ())
    monkeypatch.setattr(watching, "WATCH_LIMIT", tmp_path / "limit")
    for allowed, status in ((3, "fault"), (4, "warning"), (8, "ok")):
        watching.WATCH_LIMIT.write_text(f"{allowed}\n")
        [check] = watching.limit(tree)
        assert (check.status, check.finding[:9]) == (status, "4 folders")
    monkeypatch.setattr(platforms, "MOUNT_TABLE", tmp_path / "mounts")
    platforms.MOUNT_TABLE.write_text(f"server:/x {tree.root} nfs4 rw 0 0\n")
    [check] = watching.file_system(tree)
    assert check.status == "warning" and "nfs4" in check.finding


def test_a_daemon_that_hangs_and_then_dies(
    project: Project, monkeypatch: pytest.MonkeyPatch
) -> None:
    folder = state_dir(project.root)
    monkeypatch.setattr(state, "ANSWER_PATIENCE_S", 0.05)
    monkeypatch.chdir(folder)
    command = [sys.executable, "-c", HOLDS_THE_LOCK, folder]
    with (
        socket.create_server("daemon.sock", family=socket.AF_UNIX),
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder,
    ):
        assert holder.stdout and holder.stdout.readline() == b"True\n"
        [check] = state.daemon(project.root)
        assert (check.status, check.finding) == ("fault", f"pid {holder.pid} does not answer")
    [check] = state.daemon(project.root)
    assert check.status == "warning" and "died" in check.finding
