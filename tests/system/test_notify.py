"""The daemon under a service manager, whose part is played by a datagram socket."""

import asyncio
import os
import socket
import subprocess
import threading
import uuid
from pathlib import Path

import pytest

from blackboard import Blackboard
from blackboard.location import socket_address
from mouse.daemon.integrations.systemd import Notifier
from mouse.project.variables import steady_variables, variables_for_tests
from tests.daemon.support import SHOP, Gate
from tests.harness import PATIENCE_S, Project, eventually

UNSUPERVISED = """
    import os

    def test_hears_nothing_of_the_manager():
        assert not [name for name in os.environ if name.startswith(("NOTIFY_", "WATCHDOG_"))]
"""


def test_the_manager_is_asked_for_time_while_a_test_finishes(
    project: Project, tmp_path: Path
) -> None:
    project.write(SHOP)
    gate = Gate(project)
    gate.shut()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        with socket_address(tmp_path / "notify") as address:
            manager.bind(address)
        manager.settimeout(PATIENCE_S)
        environ = project.environ | {"NOTIFY_SOCKET": "notify"}
        with subprocess.Popen(project.command("watch"), env=environ, cwd=tmp_path) as daemon:
            try:
                gate.await_entry()
                daemon.terminate()
                while not (message := manager.recv(4096).decode()).startswith("EXTEND_TIMEOUT"):
                    pass
            finally:
                gate.open()

    assert "STATUS=Stopping: waiting for tests/test_gate.py::test_gate" in message
    assert (daemon.returncode, gate.log) == (0, ["up", "down"])


def test_a_supervised_daemon_from_start_to_stop(project: Project, tmp_path: Path) -> None:
    project.write({"test_it.py": UNSUPERVISED})
    heard: list[str] = []

    def listen() -> None:
        """All the time: the socket's queue is short."""
        while "STOPPING=1" not in heard:
            heard.extend(manager.recv(4096).decode().splitlines())

    def hear(line: str) -> None:
        eventually(lambda: line in heard)

    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
        (tmp_path / "journal").open("w") as journal,
    ):
        with socket_address(tmp_path / "notify") as address:
            manager.bind(address)
        manager.settimeout(PATIENCE_S)
        stream = os.fstat(journal.fileno())
        given = {"NOTIFY_SOCKET": "notify", "WATCHDOG_USEC": "800000"}
        given["JOURNAL_STREAM"] = f"{stream.st_dev}:{stream.st_ino}"
        daemon = subprocess.Popen(
            project.command("watch"), env=project.environ | given, stderr=journal, cwd=tmp_path
        )
        threading.Thread(target=listen, daemon=True).start()
        try:
            hear("READY=1")
            assert heard[0] == "READY=1"
            with Blackboard.of(project.root) as board:
                assert board.read("AGENT_STATUS")[0].data["status"] == "started"
            project.wait()
            hear("STATUS=Last verdict: pass (1 passed, 0 failed)")
            eventually(lambda: heard.count("WATCHDOG=1") > 2)
            checks = project.mouse("doctor", "--json").report["checks"]
            assert any(f"running (pid {daemon.pid})" in check["finding"] for check in checks)
            assert project.mouse("watch").exit_code == 2  # which the unit does not restart on
            eventually(lambda: project.activity() == "idle")
            daemon.terminate()
            hear("STOPPING=1")
            assert daemon.wait(PATIENCE_S) == 0
        finally:
            daemon.kill()
            daemon.wait()
    lines = (tmp_path / "journal").read_text().splitlines()
    assert lines[0].startswith("<6>watching ") and lines[-1] == "<6>stopped"
    assert all(line.startswith("<6>") for line in lines)
    project.write({"mouse.toml": "retrys = 1"})
    assert project.mouse("watch").exit_code == 2


@pytest.mark.parametrize(
    ("is_supervised", "watched_pid", "expected"),
    [
        (True, "own", [b"READY=1", b"WATCHDOG=1"]),
        (True, "1", [b"READY=1"]),
        (False, "own", []),  # started in the background by some other service
    ],
)
def test_only_the_managers_own_daemon_speaks(
    monkeypatch: pytest.MonkeyPatch, is_supervised: bool, watched_pid: str, expected: list[bytes]
) -> None:
    name = uuid.uuid4().hex
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    monkeypatch.setenv("WATCHDOG_USEC", "3600000000")
    monkeypatch.setenv("WATCHDOG_PID", watched_pid.replace("own", str(os.getpid())))
    monkeypatch.setattr("faulthandler.enable", lambda: None)  # pytest has its own

    async def one_turn() -> None:
        running = asyncio.create_task(Notifier(is_supervised=is_supervised).run())
        await asyncio.sleep(0)
        running.cancel()

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{name}")
        asyncio.run(one_turn())
        manager.sendto(b"end", f"\0{name}")
        assert [*iter(lambda: manager.recv(4096).split()[0], b"end")] == expected
    assert "NOTIFY_SOCKET" not in os.environ


def test_a_managers_variables_are_no_change_of_environment(tmp_path: Path) -> None:
    taken = dict.fromkeys(["NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"], "1")
    left = dict.fromkeys(["MANAGERPID", "INVOCATION_ID", "MEMORY_PRESSURE_WATCH"], "1")
    assert variables_for_tests(tmp_path, taken | left) == left
    assert steady_variables(taken | left | {"WATCHDOG_OF_MINE": "1"}) == {"WATCHDOG_OF_MINE": "1"}
