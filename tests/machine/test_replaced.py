"""The project, its environment or Mouse itself is replaced under a daemon."""

import json
import shutil
import socket
import subprocess
import sys
import threading
import venv
from pathlib import Path

import blackboard
import mouse
from blackboard.location import socket_address, state_dir
from mouse.daemon import instance_lock
from tests.daemon.support import break_total
from tests.harness import PATIENCE_S, Project, eventually
from tests.machine.support import TINY, complaint, verdict


def test_a_service_outlives_its_project_and_its_own_upgrade(tiny: Project, tmp_path: Path):
    site, heard = tmp_path / "site", []
    for package in (mouse, blackboard):
        shutil.copytree(Path(package.__file__).parent, site / package.__name__)

    def listen() -> None:
        while "STOPPING=1" not in heard:
            heard.extend(manager.recv(4096).decode().splitlines())

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        with socket_address(tmp_path / "notify") as address:
            manager.bind(address)
        manager.settimeout(PATIENCE_S)
        threading.Thread(target=listen, daemon=True).start()
        given = {"NOTIFY_SOCKET": "notify", "PYTHONPATH": str(site)}
        with (tmp_path / "log").open("w") as log:
            daemon = subprocess.Popen(
                tiny.command("watch"), env=tiny.environ | given, cwd=tmp_path, stderr=log
            )
        try:
            eventually(lambda: "READY=1" in heard)
            assert verdict(tiny) == ("pass", daemon.pid)

            tiny.root.rename(tmp_path / "moved")
            eventually(lambda: any("Degraded: the project" in line for line in heard))
            tiny.write(TINY)
            break_total(tiny)
            assert verdict(tiny) == ("fail", daemon.pid)

            (site / "mouse").rename(tmp_path / "uninstalled")
            (site / "mouse").mkdir()
            (site / "mouse/__init__.py").touch()
            assert "own files were replaced" in complaint(tiny, "wait")
            shutil.copytree(tmp_path / "uninstalled", site / "mouse", dirs_exist_ok=True)
            with (site / "mouse/engine/planning/policy.py").open("a") as source:
                source.write("print('the new release', file=__import__('sys').stderr)\n")
            assert verdict(tiny) == ("fail", daemon.pid)

            assert "STOPPING=1" not in heard  # or the manager would have killed it
            daemon.terminate()
            assert daemon.wait(PATIENCE_S) == 0
            eventually(lambda: "STOPPING=1" in heard)
        finally:
            daemon.kill()
            daemon.wait()
    said = (tmp_path / "log").read_text()
    assert "the new release" in said and "Traceback" not in said


def test_an_environment_that_is_deleted_and_built_again(tiny: Project):
    def runners() -> list[str]:
        report = tiny.wait()
        assert report["status"] == "pass"
        return [suite["runner"] for suite in report["suites"]]

    home = tiny.root / ".venv"
    tiny.environ["MOUSE_PYTHON"] = str(home)
    tiny.write({"mouse.toml": "retries = 0"})
    assert "is missing" in complaint(tiny, "wait")
    home.symlink_to(sys.prefix)
    assert runners() == ["pytest"]

    home.unlink()
    assert str(home) in complaint(tiny, "wait")
    venv.create(home, symlinks=True)
    assert runners() == ["unittest"]


def test_a_daemon_that_is_silent_or_of_an_older_release(tiny: Project):
    """This process stands in for it."""
    state = state_dir(tiny.root)

    def answer_as_it_did() -> None:
        with listener.accept()[0] as link:
            link.recv(4096)
            link.sendall(json.dumps({"exit_code": 0, "text": "PASS"}).encode())

    with open(instance_lock.claim(state)), socket.socket(socket.AF_UNIX) as listener:
        late = tiny.mouse("wait", "--timeout=0", "--json")
        assert (late.exit_code, late.report["status"]) == (3, "unknown")

        with socket_address(state / instance_lock.SOCKET_NAME) as address:
            listener.bind(address)
        listener.listen()
        threading.Thread(target=answer_as_it_did, daemon=True).start()
        answer = tiny.mouse("status")
        assert (answer.exit_code, answer.out) == (0, "PASS\n")
        assert "older Mouse; `mouse restart`" in answer.err

        assert tiny.mouse("wait", "--timeout=0").exit_code == 3


def test_released_daemons_can_tell_that_an_upgrade_is_complete():
    checks = "import mouse.cli.group, mouse.daemon.tenure, mouse.daemon.supervisor"
    assert subprocess.run([sys.executable, "-P", "-c", checks]).returncode == 0
