"""The paths for systems with no inotify, pidfd or /proc, taken on Linux."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from blackboard import platforms
from blackboard.location import socket_address
from mouse.project.tree import Tree
from mouse.runners.process.child import Child
from mouse.runners.process.exits import call_on_exit
from mouse.runners.process.messages import VERSION
from mouse.runners.process.reaper import PROBES
from mouse.watch.batching import Step
from mouse.watch.portable import PortableSource
from tests.harness import PATIENCE_S, Project, eventually
from tests.runners.support import (
    BODY_EDIT,
    REPORTS_ITS_PATH,
    SHOP,
    likely_after,
    paths_taken,
)

SLEEP = [sys.executable, "-IS", "-c", "import time; time.sleep(180)"]


@pytest.fixture(autouse=True)
def _portable(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv(platforms.PORTABLE_VARIABLE, "1")


def has_ended(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_save_is_seen_and_tested_in_a_fork(project: Project) -> None:
    project.write(SHOP | {"conftest.py": REPORTS_ITS_PATH, "mouse.toml": "retries = 0"})
    assert paths_taken(likely_after(project, BODY_EDIT)) == {"late"}
    report = project.wait()
    assert (report["status"], report["daemon"]["notes"]) == ("fail", [])

    daemon = psutil.Process(report["daemon"]["pid"])
    held = [os.path.realpath(each) for each in Path(f"/proc/{daemon.pid}/fd").iterdir()]
    assert not [each for each in held if "inotify" in each or "pidfd" in each]
    descendants = daemon.children(recursive=True)
    daemon.kill()
    eventually(lambda: all(map(has_ended, descendants)))


def test_a_save_waits_only_while_its_file_is_empty(tmp_path: Path) -> None:
    steps = []
    source = PortableSource(Tree(tmp_path, []), steps.extend)
    source.start()
    try:
        for text, step in [("", Step.WRITTEN), ("saved", Step.FINISHED)]:
            (tmp_path / "a.py").write_text(text)
            eventually(lambda: steps[-1:] == [("a.py", step)])  # noqa: B023
    finally:
        source.stop()


def test_mounts_are_those_of_the_kernels_table(monkeypatch: pytest.MonkeyPatch) -> None:
    portable = platforms.mounts()
    monkeypatch.delenv(platforms.PORTABLE_VARIABLE)
    assert portable[Path("/")] == platforms.mounts()[Path("/")]


def test_a_socket_may_have_a_long_path(tmp_path: Path) -> None:
    (folder := tmp_path / ("deep" * 30)).mkdir()
    with socket_address(folder / "s") as address, socket.socket(socket.AF_UNIX) as server:
        assert not address.startswith("/proc")
        server.bind(address)
    assert (folder / "s").is_socket()


def test_an_exit_is_noticed() -> None:
    async def notice(process: subprocess.Popen[bytes]) -> None:
        ended = asyncio.Event()
        with call_on_exit(process.pid, ended.set):
            assert not ended.is_set()
            process.kill()
            process.wait()
            await asyncio.wait_for(ended.wait(), PATIENCE_S)

    assert platforms.exit_descriptor(os.getpid()) is None
    asyncio.run(notice(subprocess.Popen(SLEEP)))


def test_the_reaper_finds_a_descendant_in_another_group() -> None:
    start = f"print(subprocess.Popen({SLEEP}, start_new_session=True).pid, flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-IS", "-c", f"import subprocess; {start}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as runner:
        descendant = psutil.Process(int(runner.stdout.readline()))
        orders = f"{runner.pid} {signal.SIGKILL:d}\n".encode()
        subprocess.run([sys.executable, "-ISB", PROBES / "_mouse_reaper.py"], input=orders)
        assert runner.wait() == -signal.SIGKILL
    eventually(lambda: has_ended(descendant))


def test_a_passed_socket_stays_open_until_the_checkpoint_ends() -> None:
    ours, theirs = socket.socketpair()
    checkpoint = Child(ours)
    fork = checkpoint.fork()
    theirs.close()  # which drops the descriptor that was on its way
    assert fork.is_alive()
    checkpoint.kill()
    assert not fork.is_alive()
    fork.kill()


def test_results_outlast_a_shutdown_that_discards_what_is_unread() -> None:
    class Discarding(socket.socket):
        def shutdown(self, how: int) -> None:
            with suppress(BlockingIOError):
                self.recv(1 << 20)
            super().shutdown(how)

    async def heard(child: Child) -> list[object]:
        child._stop_listening()
        return [await child.receive(), await child.receive()]

    ours, theirs = socket.socketpair()
    child = Child(Discarding(fileno=ours.detach()))
    with theirs:
        theirs.sendall(b'{"protocol": %d, "kind": "refused", "reason": "no"}\n' % VERSION)
        assert asyncio.run(heard(child)) == [{"kind": "refused", "reason": "no"}, None]
    child.kill()
