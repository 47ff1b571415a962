"""The clock jumps. Only Mouse's own process is given the false time."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from mouse.store.folders import RunFolders
from tests.daemon.support import break_total
from tests.harness import Project, eventually
from tests.machine.support import verdict

DAY_S = 24 * 3600
# The mount table is faked too, so that one daemon shows both.
SHIFTED = """
import pathlib, time
shift, real = pathlib.Path("shift"), time.time_ns
time.time_ns = lambda: real() + int(shift.read_text() or 0) * 10**9
time.time = lambda: time.time_ns() / 1e9
import blackboard.platforms, mouse.cli
blackboard.platforms.MOUNT_TABLE = pathlib.Path("mounts")
mouse.cli.main()
"""


def test_verdicts_follow_saves_whatever_the_time_and_with_no_events(tiny: Project, tmp_path: Path):
    shift, sibling = tmp_path / "shift", tmp_path / "outside/sibling.py"
    sibling.parent.mkdir()
    sibling.write_text("")
    shift.write_text(str(-DAY_S))
    (tmp_path / "mounts").write_text("server:/ / nfs4 rw 0 0\n")
    tiny.replace("prices.py", "def", "import sibling\ndef")
    daemon = subprocess.Popen(
        [sys.executable, "-c", SHIFTED, "-C", tiny.root, "watch"],
        env=tiny.environ | {"PYTHONPATH": str(sibling.parent)},
        cwd=tmp_path,
        stderr=subprocess.DEVNULL,
    )
    try:
        eventually(lambda: tiny.events("AGENT_STATUS"))
        report = tiny.wait()
        assert report["status"] == "pass"
        eventually(lambda: tiny.activity() == "idle")
        assert "polling for changes, because a nfs4 mount" in json.dumps(report["daemon"]["notes"])

        shift.write_text(str(400 * DAY_S))
        sibling.write_text("raise ValueError")  # it was dated after the run that loaded it
        assert verdict(tiny) == ("fail", daemon.pid)
        sibling.write_text("")
        assert verdict(tiny) == ("pass", daemon.pid)

        shift.write_text(str(-400 * DAY_S))
        break_total(tiny)
        assert verdict(tiny) == ("fail", daemon.pid)
    finally:
        daemon.terminate()
        daemon.wait()
    results = tiny.mouse("history", "test_total", "--json").report["results"]
    assert [each["result"] for each in results] == ["fail", "pass", "pass"]


def test_the_latest_run_outlasts_those_dated_before_the_clock_went_back(tmp_path, monkeypatch):
    monkeypatch.setattr("mouse.store.folders.MAX_RUNS", 1)
    folders = RunFolders(tmp_path)
    for run in ("earlier", "latest"):
        folders.of(run).mkdir(parents=True)
    os.utime(folders.of("earlier"), (0, time.time() + DAY_S))
    folders.prune()
    assert os.listdir(tmp_path / "runs") == ["latest"]
