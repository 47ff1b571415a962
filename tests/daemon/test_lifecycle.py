import signal
import sys

import pytest

from blackboard.location import state_dir
from tests.daemon.support import (
    TOTAL,
    Gate,
    assert_all_answered_once,
    break_total,
    fix_total,
    processes_of,
    spawn,
)
from tests.harness import counts, eventually, failed_ids


def test_one_instance_and_idempotent_commands(shop):
    assert shop.mouse("stop").exit_code == 0
    assert shop.mouse("pause").exit_code == 2
    starters = [spawn(shop, "start") for _ in range(2)]
    assert len({starter.communicate()[0] for starter in starters}) == 1
    assert [starter.returncode for starter in starters] == [0, 0]
    pid = shop.status()["daemon"]["pid"]
    second = shop.mouse("watch")
    assert (second.exit_code, second.err.count("\n")) == (2, 1)
    assert "already watching" in second.err
    assert "mouse restart" in shop.mouse("start", "--bus-only").err
    assert shop.mouse("restart").exit_code == 0
    assert shop.status()["daemon"]["pid"] not in (pid, None)
    assert [shop.mouse("stop").exit_code for _ in range(2)] == [0, 0]
    assert not shop.status()["daemon"]["running"]
    assert state_dir(shop.root).stat().st_mode & 0o777 == 0o700


def test_status_and_wait_at_each_depth_and_never_a_stale_green(shop):
    def last_known(*command):
        answer = shop.mouse(*command, "--json")
        return answer.exit_code, answer.report["status"], answer.report["verified"]

    assert last_known("status") == (3, "unknown", "none")
    shop.warm_up()
    assert last_known("status") == (0, "pass", "full")

    shop.mouse("pause")
    break_total(shop)
    assert last_known("status") == (3, "unknown", "none")
    timed_out = shop.mouse("wait", "--timeout=0.1", "--json")
    assert (timed_out.exit_code, timed_out.report["daemon"]["activity"]) == (3, "paused")
    assert "mouse resume" in timed_out.err
    shop.mouse("resume")
    assert last_known("wait", "--likely")[:2] == (1, "fail")
    assert last_known("wait") == (1, "fail", "settled")
    assert last_known("wait", "--full") == (1, "fail", "full")
    assert TOTAL in shop.mouse("status").out

    fix_total(shop)
    assert last_known("wait") == (0, "pass", "settled")
    shop.mouse("stop")
    assert last_known("status") == (0, "pass", "settled")
    break_total(shop)
    assert last_known("status") == (3, "unknown", "none")
    assert shop.status()["changed_files"] == ["prices.py"]
    report = shop.wait()
    assert (failed_ids(report), counts(report)) == ({TOTAL}, (1, 1, 0))
    assert_all_answered_once(shop)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("command", ["watch", "run"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_no_process_behind(shop, command, number):
    gate = Gate(shop)
    if command == "watch":
        mouse = spawn(shop, "watch")
        eventually(lambda: shop.events("AGENT_STATUS")[1:])
        gate.shut()
        break_total(shop)
    else:
        gate.shut()
        mouse = spawn(shop, "run", "--all")
    try:
        gate.await_entry()
        assert len(processes_of(shop)) > 1
    finally:
        mouse.send_signal(number)
    if number != signal.SIGKILL:
        assert any("test_gate to finish and clean up" in line for line in mouse.stderr)
        gate.open()
    _, log = mouse.communicate()
    eventually(lambda: not processes_of(shop))
    assert "Traceback" not in log
    if number != signal.SIGKILL:
        assert mouse.returncode == (0 if command == "watch" else 130)
        assert gate.log == ["up", "down"]
    assert shop.mouse("status").exit_code == 3
