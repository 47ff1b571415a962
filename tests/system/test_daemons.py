"""`mouse daemons`, and a state folder that two machines share."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from blackboard import platforms
from blackboard.location import state_dir, state_path
from blackboard.origin import ORIGIN_NAME
from mouse.cli.group import mouse
from mouse.daemon import client
from mouse.daemon.state_folders import remove_state_folder
from mouse.model.errors import MouseError
from mouse.service.installation import Service
from tests.harness import Project

HOLD_LOCK = """
import pathlib, sys
from mouse.daemon.instance_lock import claim
print(claim(pathlib.Path(sys.argv[1])), flush=True)
sys.stdin.read()
"""


class Machine:
    """A host's name and mount table are all that is faked."""

    def __init__(self, folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        self.folder, self._monkeypatch = folder, monkeypatch
        monkeypatch.setenv("XDG_STATE_HOME", str(folder / "state"))
        monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
        self.become("ant")

    def become(self, host: str, **mounts: str) -> None:
        table = {Path("/"): "ext4"} | {self.folder / name: kind for name, kind in mounts.items()}
        self._monkeypatch.setattr(platforms, "mounts", lambda: table)
        self._monkeypatch.setattr(os, "uname", lambda: os.uname_result(("", host, "", "", "")))

    def project(self, name: str) -> tuple[Path, Path]:
        (root := self.folder / name).mkdir(parents=True)
        return root, state_dir(root)


@pytest.fixture
def machine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Machine:
    return Machine(tmp_path, monkeypatch)


def text(*flags: str) -> str:
    return CliRunner().invoke(mouse, ["daemons", *flags], catch_exceptions=False).stdout


def listed(*flags: str) -> dict[Path, tuple[str, bool]]:
    folders = json.loads(text("--json", *flags))["daemons"]
    return {Path(each["state"]): (each["project"], each["removed"]) for each in folders}


@contextmanager
def lock_held(state: Path) -> Iterator[int]:
    command = [sys.executable, "-c", HOLD_LOCK, state]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip().isdigit()
        yield holder.pid


def test_a_real_daemon_is_listed_and_its_state_is_pruned(make_project: Callable[..., Project]):
    kept, gone = make_project("kept"), make_project("my café")
    gone.write({"mouse.toml": '[[suite]]\ncommand = "true"'})
    pid, state = gone.wait()["daemon"]["pid"], state_path(gone.root)
    [row] = [line for line in kept.mouse("daemons").out.splitlines() if str(gone.root) in line]
    assert row.startswith(f"pid {pid} ")

    gone.mouse("stop")
    shutil.rmtree(gone.root)
    assert "`mouse daemons --prune` would remove 1 folder" in kept.mouse("daemons").out
    pruned = kept.mouse("daemons", "--prune")
    assert (pruned.exit_code, "Removed 1 folder" in pruned.out) == (0, True)
    assert list(state.parent.iterdir()) == [state_path(kept.root)]
    assert (state_path(kept.root) / "bytecode").exists()  # which the removed one linked to as well


def test_with_no_state_nothing_is_made(machine: Machine) -> None:
    assert "no state folder" in text("--prune")
    assert (listed(), list(machine.folder.iterdir())) == ({}, [])


def test_the_state_of_a_running_daemon_stays(machine: Machine) -> None:
    root, state = machine.project("shop")
    root.rmdir()
    with lock_held(state) as pid:
        assert listed("--prune") == {state: ("missing", False)}
        assert f"pid {pid} " in text()
        assert not remove_state_folder(state)
    assert listed("--prune") == {state: ("missing", True)}
    assert not state.exists()


@pytest.mark.parametrize("unmounted", [{}, {"usb": "autofs"}])
def test_the_state_of_a_project_on_an_absent_drive_stays(machine: Machine, unmounted) -> None:
    machine.become("ant", usb="exfat")
    root, state = machine.project("usb/code/shop")
    shutil.rmtree(root.parent)
    machine.become("ant", **unmounted)
    assert listed("--prune") == {state: ("unreachable", False)}
    machine.become("ant", usb="exfat")
    assert listed("--prune") == {state: ("missing", True)}


def test_pruning_removes_the_service_and_nothing_that_is_not_mouses(machine: Machine) -> None:
    root, state = machine.project("shop")
    (service := Service(root)).write({"XDG_STATE_HOME": str(machine.folder / "state")})
    copy = shutil.copytree(state, state.with_name("backup-0123456789ab"))
    (notes := state.with_name("notes")).mkdir()
    root.rmdir()
    assert listed("--prune") == {state: ("missing", True), copy: ("unknown", False)}
    assert notes.exists() and not service.unit_file.exists()


def test_an_earlier_releases_folder_is_known_by_its_latest_run(machine: Machine) -> None:
    root, state = machine.project("code/shop")
    (state / ORIGIN_NAME).unlink()
    assert listed("--prune") == {state: ("unknown", False)}
    shutil.copy(Path(__file__).parent.parent / "store/format_1/state.db", state)
    with closing(sqlite3.connect(state / "state.db")) as database, database:
        [(packed,)] = database.execute("SELECT report FROM runs")
        report = json.loads(zlib.decompress(packed)) | {"root": str(root)}
        database.execute("UPDATE runs SET report = ?", [zlib.compress(json.dumps(report).encode())])
    assert listed("--prune") == {state: ("present", False)}
    root.rmdir()
    assert listed("--prune") == {state: ("unreachable", False)}  # as an empty mount point is
    (root.parent / "other").mkdir()
    assert listed("--prune") == {state: ("missing", True)}


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"root": 1}', b"\xff"])
def test_a_damaged_origin_is_written_again(machine: Machine, damage: bytes) -> None:
    root, state = machine.project("shop")
    (state / ORIGIN_NAME).write_bytes(damage)
    assert listed("--prune") == {state: ("unknown", False)}
    assert state_dir(root) == state
    assert listed() == {state: ("present", False)}


@pytest.mark.parametrize(("first", "second"), [("nfs4", "nfs4"), ("nfs", "xfs"), ("xfs", "nfs")])
def test_each_host_has_its_own_folder_on_a_network(machine: Machine, first, second) -> None:
    """The server itself has the folder on a local disk."""
    machine.become("ant", state=first)
    root, ants = machine.project("shop")
    machine.become("bee.example", state=second)
    with lock_held(ants):
        bees = state_dir(root)
        assert bees.name == f"{ants.name}-bee.example"
        assert client.Client(root).ask("ping") is None
        assert not client.Client(root).stop()  # that pid would be some other process here
    machine.become("ant", state=first)
    assert state_dir(root) == ants

    root.rmdir()
    assert listed("--prune") == {ants: ("missing", True), bees: ("other_host", False)}
    machine.become("bee.example", state=second)
    assert state_path(root) == bees


def test_a_new_host_name_keeps_a_local_folder(machine: Machine) -> None:
    root, state = machine.project("shop")
    machine.become("runner-2")
    assert state_dir(root) == state
    assert json.loads(text("--json"))["daemons"][0]["host"] == "runner-2"


def test_a_client_gives_up_on_a_daemon_that_it_cannot_reach(machine: Machine, monkeypatch) -> None:
    """As on a shared file system of a type that Mouse does not know."""
    root, state = machine.project("shop")
    monkeypatch.setattr(client, "_START_PATIENCE_S", 0.05)
    monkeypatch.chdir(state)
    with lock_held(state), socket.socket(socket.AF_UNIX) as unanswered:
        unanswered.bind("daemon.sock")
        with pytest.raises(MouseError, match="takes no connection"):
            client.Client(root).ask("ping")
