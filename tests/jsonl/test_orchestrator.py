"""Mouse in an orchestrator's session, started as the orchestrator starts it."""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mouse.daemon.client import Client
from tests.daemon.support import SHOP, TOTAL, break_total
from tests.harness import PATIENCE_S, Project, eventually
from tests.jsonl.support import append, changed, entries, post

SCRIPT = Path(__file__).parents[2] / "scripts/continuous-test.sh"


@contextmanager
def script(project: Project, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    """A copy, which uses the `mouse` on PATH, with SIGINT ignored as under a shell's `&`."""
    copy = shutil.copy(SCRIPT, project.root.parent)
    path = f"{Path(sys.executable).parent}{os.pathsep}{project.environ['PATH']}"
    command = ["bash", "-c", 'trap "" INT; exec bash "$@"', "bash", copy, *arguments]
    with subprocess.Popen(command, cwd=project.root, env=project.environ | {"PATH": path}) as run:
        try:
            yield run
        finally:
            run.terminate()


def results(board: Path) -> list[dict[str, Any]]:
    found = [entry["data"] for entry in entries(board) if entry["event_type"] == "TEST_RESULT"]
    return [data for data in found if data["stage"] == "settled"]


def test_a_whole_session(project: Project) -> None:
    project.write(SHOP | {".matrix/session.json": '{"phase": "jacking-in"}'})
    folder = project.root / ".matrix"
    board = folder / "blackboard.jsonl"
    post(board, "from_before.py")
    with script(project) as run:
        [first] = eventually(lambda: results(board))
        assert (first["passed"], first["failed"], first["trigger"]) == (2, 0, "full-suite")

        (folder / "session.json").write_text('{"phase": "zi')
        with board.open("ab") as stalled:
            fcntl.flock(stalled, fcntl.LOCK_EX)
            break_total(project)
            assert project.wait()["status"] == "fail"
            assert len(results(board)) == 1
        [failure] = eventually(lambda: results(board)[1:])[0]["failures"]
        assert (failure["test"], failure["classification"]) == (TOTAL, "real_failure")
        assert [entry["seq"] for entry in entries(board)[:4]] == [1, 2, 3, 4]

        eventually(lambda: entries(board)[-1]["data"].get("status") == "idle")
        board.rename(folder / "archive.jsonl")
        post(board, "names.py")
        [last_known] = eventually(lambda: results(board))
        assert (last_known["status"], last_known["passed"], last_known["failed"]) == ("fail", 1, 1)

        (folder / "session.json").write_text('{"phase": "sentinels"}')
        assert run.wait(PATIENCE_S) == 0
    lines = entries(board)
    assert [line["seq"] for line in lines] == list(range(1, len(lines) + 1))
    assert {(line["agent"], line["event_type"]) for line in lines[1:]} == {
        ("mouse", "TEST_RESULT"),
        ("mouse", "AGENT_STATUS"),
    }
    assert lines[-1]["data"] == {"agent": "mouse", "status": "stopped"}
    assert [e.data["file"] for e in project.events("FILE_CHANGED")] == ["prices.py", "names.py"]
    assert TOTAL in (folder / "logs/continuous-test.log").read_text()
    assert project.status()["verified"] in ("settled", "full")


def test_a_late_folder_a_second_script_and_a_bridged_file(project: Project) -> None:
    project.write(SHOP | {"mouse.toml": 'bridges = ["all.jsonl"]'})
    break_total(project)
    folder = project.root / "the [crew]"
    board, everything = folder / "blackboard.jsonl", project.root / "all.jsonl"
    arguments = (str(project.root), "--matrix-dir", folder.name, "--full-interval", "0")
    with script(project, *arguments) as first:
        eventually(lambda: results(everything))
        assert not folder.exists()
        folder.mkdir()
        assert eventually(lambda: results(board))[0]["failed"] == 1
        append(everything, changed("names.py") + b"\n")
        eventually(lambda: results(board)[1:])

        with script(project, *arguments) as second:
            eventually(lambda: "waiting to" in (folder / "logs/continuous-test.log").read_text())
            first.send_signal(signal.SIGINT)
            assert first.wait(PATIENCE_S) == 0
            eventually(lambda: Client(project.root).pid == second.pid)
            (folder / "session.json").write_text('{"phase": "completed"}')
            assert second.wait(PATIENCE_S) == 0
    named = {event.data.get("file") for event in project.events("FILE_CHANGED")}
    assert named == {".", "names.py"}


def test_a_folder_that_would_hide_the_project_is_refused(project: Project) -> None:
    answer = project.mouse("watch", "--matrix-dir", "")
    assert (answer.exit_code, "holds the whole project" in answer.err) == (2, True)
