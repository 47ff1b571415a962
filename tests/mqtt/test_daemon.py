"""The `bridges` setting, with a real daemon and a real Mosquitto."""

import os
import signal
from pathlib import Path

from benchmarks.broker import Mosquitto
from blackboard import Blackboard
from blackboard.location import state_dir
from tests.harness import Project, eventually
from tests.mqtt.clients import Listener, publish, retained

OFFLINE = {"online": False, "status": "unknown"}


def test_a_message_starts_a_run_and_the_retained_status_stays_true(
    project: Project, broker: Mosquitto, tmp_path: Path
) -> None:
    project.write(
        {
            "mouse.toml": f'bridges = ["{broker.url}/team/cart"]',
            "cart.py": "TOTAL = 1",
            "test_cart.py": "import cart\ndef test_total(): assert cart.TOTAL == 1",
        }
    )
    log = state_dir(project.root) / "daemon.log"

    def await_status(status: str) -> None:
        eventually(lambda: retained(broker, "team/cart/status")["status"] == status)

    def bridge_pid() -> int:
        children = Path(f"/proc/{daemon_pid}/task/{daemon_pid}/children").read_text().split()
        [pid] = [p for p in children if b"--until-eof" in Path(f"/proc/{p}/cmdline").read_bytes()]
        return int(pid)

    with Listener(broker, tmp_path / "heard") as listener:
        assert project.mouse("start", "--bus-only").exit_code == 0
        project.wait()
        await_status("pass")
        eventually(lambda: "connected to" in log.read_text())
        assert listener.heard("team/cart/AGENT_STATUS")[0]["data"]["status"] == "started"
        project.replace("cart.py", "1", "2")
        publish(broker, "team/cart/FILE_CHANGED", '{"file": "cart.py"}')
        eventually(
            lambda: any(e["data"]["failed"] for e in listener.heard("team/cart/TEST_RESULT"))
        )
        await_status("fail")

    # A broker that hangs delays no verdict.
    broker.process.send_signal(signal.SIGSTOP)
    project.replace("cart.py", "2", "1")
    report = project.wait()
    assert report["status"] == "pass"
    broker.process.send_signal(signal.SIGCONT)
    await_status("pass")

    # A flood comes in no faster than the daemon takes it: one that is stopped gets one change.
    daemon_pid = report["daemon"]["pid"]
    before = project.last_seq()
    with Listener(broker, tmp_path / "heard in a flood") as listener:
        os.kill(daemon_pid, signal.SIGSTOP)
        try:
            publish(broker, "team/cart/FILE_CHANGED", '{"file": "."}\n' * 20, "-l")
            eventually(lambda: project.events("FILE_CHANGED", after=before))
            with Blackboard.of(project.root) as board:
                board.post("NOTE")
            eventually(lambda: listener.heard("team/cart/NOTE"))
            assert len(project.events("FILE_CHANGED", after=before)) == 1
        finally:
            os.kill(daemon_pid, signal.SIGCONT)
    eventually(lambda: len(project.events("FILE_CHANGED", after=before)) == 20)

    with Listener(broker, tmp_path / "heard later") as listener:
        os.kill(bridge_pid(), signal.SIGKILL)
        eventually(lambda: OFFLINE in listener.heard("team/cart/status"))  # its will
    await_status("pass")  # from the next bridge

    os.kill(daemon_pid, signal.SIGKILL)
    eventually(lambda: retained(broker, "team/cart/status") == OFFLINE)
