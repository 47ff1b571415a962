"""Whatever is posted, and however much of it, it can only make Mouse look at the project."""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks.broker import Mosquitto
from blackboard import Blackboard
from blackboard.location import state_dir
from mouse.agents.tools import Run
from mouse.daemon.events.named_paths import NamedPaths
from mouse.model.errors import MouseError
from tests.daemon.support import (
    SHOP,
    TOTAL,
    answer_to,
    assert_all_answered_once,
    break_total,
    post,
    processes_of,
    settled_results,
)
from tests.harness import Project, counts, eventually, failed_ids
from tests.mqtt.clients import publish
from tests.security.support import command_lines, contents, leaks, network_sockets

FLAGS = ["-p x", "--rootdir=..", "@args.txt", "-k.py", "; touch ran", "$(touch ran).py"]
OUTSIDE = ["../outside/test_private.py", "tests/../../outside", "/", "a\0b", "\ud800", "/a" * 2000]
ARGUMENTS = "def test_arguments(pytestconfig):\n    assert pytestconfig.args == ['tests']"


@contextmanager
def flood(project: Project) -> Iterator[None]:
    is_over = threading.Event()

    def pour() -> None:
        with Blackboard.of(project.root) as board:
            while not is_over.wait(0.01):
                board.post("FILE_CHANGED", {"files": [".", "names.py"]})

    poster = threading.Thread(target=pour)
    poster.start()
    try:
        yield
    finally:
        is_over.set()
        poster.join()


def test_posts_from_every_source(project: Project, broker: Mosquitto, tmp_path: Path) -> None:
    lines, private = tmp_path / "events.jsonl", tmp_path / "outside/test_private.py"
    private.parent.mkdir()
    private.write_text("def test_private(): assert 'eyes only' is None")
    bridges = json.dumps([f"{broker.url}/shop", str(lines)])
    project.write(SHOP | {"mouse.toml": f"retries = 0\nbridges = {bridges}", ".gitignore": "out"})
    project.write({"pytest.ini": "[pytest]\npythonpath = .\ntestpaths = tests"})
    project.write({"tests/test_arguments.py": ARGUMENTS, "args.txt": "--version"})
    (project.root / "out").symlink_to(private.parent)
    project.mouse("start", "--bus-only")
    assert counts(project.wait()) == (3, 0, 0)
    eventually(lambda: "connected to" in (state_dir(project.root) / "daemon.log").read_text())

    def from_everywhere(*posts: dict) -> list[str]:
        """Returns the warnings of the answers."""
        before = project.last_seq()
        publish(broker, "shop/FILE_CHANGED", "".join(f"{json.dumps(p)}\n" for p in posts), "-l")
        with lines.open("a") as file:
            for data in posts:
                print(json.dumps({"event_type": "FILE_CHANGED", "data": data}), file=file)
                post(project, data)
        eventually(lambda: len(project.events("FILE_CHANGED", after=before)) == 3 * len(posts))
        answer_to(project, project.events("FILE_CHANGED", after=before)[-1].seq)
        results = settled_results(project, before)
        assert {result["project"]["status"] for result in results} == {"pass"}
        return [line for result in results for line in result["report"]["warnings"]]

    refused = [{"file": name} for name in (*OUTSIDE, str(private), 7, [{"file": "prices.py"}])]
    assert len(from_everywhere(*refused)) == 3 * len(refused)
    extras = {"command": "touch ran", "args": ["--version"], "env": {"PYTEST_ADDOPTS": "-h"}}
    assert from_everywhere({"files": [*FLAGS, "out", "out/test_private.py"], **extras}) == []
    assert from_everywhere({"files": [f"a/{n}" for n in range(6000)]}) == []

    project.write(dict.fromkeys(FLAGS, "") | {"tests/-p x/test_--version.py": ARGUMENTS})
    command = [sys.executable, "-m", "blackboard", "-C", str(project.root), "post", "FILE_CHANGED"]
    posted = subprocess.check_output([*command, json.dumps({"files": [*FLAGS, "tests/-p x"]})])
    green = answer_to(project, json.loads(posted)["seq"])
    assert (green["passed"], green["failed"]) == (4, 0)

    with flood(project):
        break_total(project)
        assert failed_ids(project.wait()) == {TOTAL}
    assert_all_answered_once(project)

    with Blackboard.of(project.root) as board:
        board.post("TEST_RESULT", green | {"caused_by": [board.last_seq()]}, agent="mouse")
        board.post("AGENT_STATUS", {"agent": "mouse", "status": "stopped"}, agent="mouse")
        board.post("BOARD_GAP", {"first_seq": 1, "last_seq": 10**9}, agent="blackboard")
    assert project.mouse("status").exit_code == 1
    eventually(lambda: any(b"_mouse_probe" in line for line in command_lines(project).values()))
    assert network_sockets({*processes_of(project)} - {broker.process.pid}) == []
    project.mouse("stop")
    assert project.mouse("status").exit_code == 1
    assert not (project.root / "ran").exists()
    assert not leaks(contents(state_dir(project.root)), "eyes only")


def test_a_batch_costs_no_more_than_a_scan(tmp_path: Path) -> None:
    named = NamedPaths(tmp_path)
    for _ in range(10_000):
        assert len(named.add({"files": ["a.py", "../b.py"]})) == 1
    assert named.paths == {"a.py"}
    named.add({"files": [f"{n}/" + "a/" * 2000 for n in range(250)]})
    assert named.paths == {"."}


def test_an_agents_arguments_stay_names(tmp_path: Path) -> None:
    words = list(Run(paths=FLAGS, suites=["a --all"]).choice(tmp_path))
    assert words == ["--suite=a --all", "--", *(f"./{name}" for name in FLAGS)]
    for name in OUTSIDE:
        with pytest.raises((MouseError, ValueError)):
            list(Run(paths=[name]).choice(tmp_path))
    for arguments in (
        {"since": "--output=x"},
        {"suites": ["-h"]},
        {"command": "ls"},
        {"paths": "."},
    ):
        with pytest.raises(ValueError):
            Run.model_validate(arguments)
