"""The state folder fills up, goes, cannot be written to, or is damaged."""

import json
import os
import resource
import shutil
import subprocess
import sys

import pytest

from blackboard import Blackboard
from blackboard.location import state_dir
from mouse.model.errors import MachineError
from mouse.store.repair import repair
from tests.daemon.support import assert_all_answered_once, break_total, fix_total
from tests.harness import Project, counts, eventually, need
from tests.machine.support import complaint, execute, overwrite_table, verdict


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process")
def test_one_daemon_outlives_a_full_disk_a_damaged_cache_and_its_state_folder(tiny: Project):
    state = state_dir(tiny.root)
    status, pid = verdict(tiny)
    assert status == "pass"

    roomy = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, roomy[1]))
    break_total(tiny)
    assert "File too large; free some room" in complaint(tiny, "wait")
    assert str(state) in complaint(tiny, "status")
    tiny.mouse("pause")
    resource.prlimit(pid, resource.RLIMIT_FSIZE, roomy)
    eventually(lambda: len(tiny.events("AGENT_STATUS")) and tiny.activity() == "paused")
    tiny.mouse("resume")
    assert verdict(tiny) == ("fail", pid)
    assert_all_answered_once(tiny)

    execute(state / "cache.db", "UPDATE sources SET content = zeroblob(9)")
    fix_total(tiny)
    assert verdict(tiny) == ("pass", pid)
    assert tiny.status()["warnings"] == ["The cache was damaged, and is being rebuilt."]
    assert len(tiny.mouse("history", "--json").report["runs"]) == 3

    eventually(lambda: tiny.activity() == "idle")  # or it writes there during the removal
    shutil.rmtree(state)
    break_total(tiny)
    eventually((state / "board/status.sock").exists)
    assert verdict(tiny) == ("fail", pid)
    assert "watching" in (state / "daemon.log").read_text()


def test_damaged_stores_are_set_aside_and_everything_is_owed(tiny: Project):
    state = state_dir(tiny.root)
    tiny.run("--all")
    (state / "state.db").write_bytes(b"a shopping list\n" * 99)
    (state / "cache.db").write_bytes(b"another\n" * 99)
    answer = tiny.mouse("run", "--all", "--json")
    [aside] = state.glob("damaged-*")
    assert (answer.exit_code, counts(answer.report)) == (0, (1, 0, 0))
    assert f"set aside in {aside}" in answer.err
    assert (aside / "state.db").read_bytes() == b"a shopping list\n" * 99

    execute(state / "state.db", "UPDATE runs SET report = zeroblob(9)")
    answer = tiny.mouse("status", "--json")
    assert (answer.exit_code, answer.report["status"]) == (3, "unknown")
    assert "The history was damaged" in answer.err

    tiny.run("--all")
    with Blackboard.of(tiny.root) as board:
        board.post("NOTE")
        board.subscribe(name="reader")
    damaged = {
        overwrite_table(state / "state.db", "records"),
        overwrite_table(state / "board/events.db", "events"),
    }
    report = tiny.wait()
    assert (report["status"], report["verified"]) == ("pass", "full")
    assert [warning.split()[1] for warning in report["warnings"]] == ["history", "board"]
    assert damaged <= {path.read_bytes() for path in state.rglob("damaged-*/*.db")}
    with Blackboard.of(tiny.root) as board:
        reader = board.subscribe(name="reader")
        gap, first = reader.next_nowait(), reader.next_nowait()
    assert (gap.event_type, gap.data["first_seq"], first.seq) == ("BOARD_GAP", 2, gap.seq + 1)


def test_a_state_folder_that_cannot_be_written_to(tiny: Project):
    state = state_dir(tiny.root)
    powerless = []
    if os.geteuid() == 0:
        need(shutil.which("setpriv"), "setpriv")
        powerless = ["setpriv", "--bounding-set=-dac_override"]
    state.chmod(0o500)
    try:
        for command in (["wait"], ["run", "--all"]):
            whole = [*powerless, *tiny.command(*command, "--json")]
            answer = subprocess.run(whole, env=tiny.environ, capture_output=True, text=True)
            message = json.loads(answer.stdout)["errors"][0]["message"]
            assert (answer.returncode, answer.stderr) == (2, f"mouse: {message}\n")
            assert f"{state}: Permission denied" in message and "XDG_STATE_HOME" in message
    finally:
        state.chmod(0o700)


def test_bytecode_that_a_full_disk_cut_short_is_dropped(tmp_path):
    folder = tmp_path / "bytecode/src"
    folder.mkdir(parents=True)
    (folder / "cut.pyc").write_bytes(bytes(4096))
    (folder / "whole.pyc").write_bytes(bytes(4321))
    assert repair(MachineError("the disk is full", hint="free some"), tmp_path) == []
    assert os.listdir(folder) == ["whole.pyc"]
