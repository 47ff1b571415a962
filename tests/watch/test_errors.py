"""The watcher outlives what goes wrong around it."""

import errno
import os
import queue
import shutil
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from blackboard import platforms
from mouse.project.tree import Tree
from mouse.watch import Watcher, mounts
from tests.project.support import write
from tests.watch.support import Mirror, is_watched, until

if sys.platform != "linux":
    pytest.skip("provokes errors of inotify", allow_module_level=True)

from mouse.watch.kernel import Inotify

NOBODY = 65534


def test_a_real_overflow_leads_to_a_rescan_and_new_watches(root, watch, monkeypatch):
    capacity = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if capacity > 100_000:
        pytest.skip("this kernel's queue is too long to fill quickly")
    flooded = threading.Event()
    wait = Inotify.wait
    monkeypatch.setattr(Inotify, "wait", lambda inotify: flooded.wait() and wait(inotify))
    mirror = watch()
    for turn in range(capacity + 1):
        os.utime(root / ("a.py", "pkg/b.py")[turn % 2])
    write(root, {"lost/c.py": "c"})
    recent = mirror.watcher.take_recent()
    flooded.set()
    assert recent == {"."}
    mirror.sees("lost/c.py", "c")
    assert {"."} in mirror.batches
    mirror.saves("lost/c.py", "edited")


@pytest.mark.parametrize("from_the_start", [True, False])
def test_at_the_watch_limit_it_polls_and_says_why(root, watch, monkeypatch, from_the_start):
    add = Inotify.watch

    def add_within_limit(inotify, path):
        if path.endswith("/extra"):
            raise OSError(errno.ENOSPC, "inotify watch limit reached")
        return add(inotify, path)

    monkeypatch.setattr(Inotify, "watch", add_within_limit)
    if from_the_start:
        (root / "extra").mkdir()
    mirror = watch()
    write(root, {"extra/c.py": "c"})
    mirror.sees("extra/c.py", "c")
    mirror.saves("a.py", "polled")
    assert "max_user_watches" in mirror.watcher.fallback
    assert not is_watched(root)
    assert mirror.watcher.take_recent() == mirror.watcher.take_recent() == {"."}


def test_a_mount_with_no_events_is_polled(root, watch, monkeypatch):
    table = root.parent / "mounts"
    monkeypatch.setattr(platforms, "MOUNT_TABLE", table)
    table.write_text(
        "/dev/a / ext4 rw 0 0\nb /my\\040share nfs4 rw 0 0\nc /my\\040share/x xfs rw\n"
    )
    places = ("/my share/shop", "/my share/x/shop", "/my")
    assert [mounts.silent_file_system(Path(place)) for place in places] == ["nfs4", None, None]
    table.write_text("host:/ / nfs rw 0 0\n")
    mirror = watch()
    assert "nfs" in mirror.watcher.fallback
    assert mirror.watcher.take_recent() == {"."}
    until(lambda: mirror.batches.count({"."}) >= 2)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_dead_reader_is_replaced(root, watch, monkeypatch):
    read = Inotify.take

    def read_and_die(inotify):
        monkeypatch.setattr(Inotify, "take", read)
        read(inotify)
        raise RuntimeError("the reader dies with events in hand")

    monkeypatch.setattr(Inotify, "take", read_and_die)
    mirror = watch()
    mirror.saves("a.py", "lost")
    assert "." in mirror.drain()
    assert mirror.watcher.take_recent() == {"."}
    mirror.saves("a.py", "seen")
    assert mirror.drain() == {"a.py"}
    assert mirror.watcher.fallback is None


def test_a_root_that_goes_and_comes_back(root, watch):
    mirror = watch()
    shutil.rmtree(root)
    until(lambda: mirror.watcher.fallback)
    write(root, {"a.py": "back"})
    mirror.sees("a.py", "back")
    until(lambda: mirror.watcher.fallback is None)
    mirror.saves("a.py", "edited")


def test_saves_during_a_slow_or_failing_handler_are_kept(root):
    batches, release = queue.Queue(), threading.Event()

    def handle(batch):
        batches.put(batch)
        release.wait()
        raise RuntimeError("the handler fails")

    watcher = Watcher(Tree(root, []), handle)
    watcher.start()
    try:
        write(root, {"a.py": "1"})
        assert batches.get(timeout=30) == {"a.py"}
        write(root, {"pkg/b.py": "2"})
        release.set()
        until(lambda: any("pkg/b.py" in batch for batch in list(batches.queue)))
    finally:
        release.set()
        watcher.stop()


@pytest.fixture
def unprivileged_root():
    """Permissions do not bind the superuser."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            yield Path(folder)
    finally:
        os.seteuid(user)


def test_an_unreadable_folder_joins_once_it_can_be_read(unprivileged_root):
    write(unprivileged_root, {"a.py": "a", "locked/b.py": "b"})
    (unprivileged_root / "locked").chmod(0)
    mirror = Mirror(unprivileged_root)
    mirror.watcher.start()
    try:
        assert set(mirror.known) == {"a.py", "locked/"}
        (unprivileged_root / "locked").chmod(0o700)
        mirror.sees("locked/b.py", "b")
        mirror.saves("locked/b.py", "edited")
        assert mirror.watcher.fallback is None
    finally:
        mirror.watcher.stop()


@pytest.mark.parametrize("saves", [0, 1])
def test_stopping_leaves_nothing_behind(root, watch, saves):
    def resources():
        return set(threading.enumerate()), set(os.listdir("/proc/self/fd"))

    threads, descriptors = resources()
    for turn in range(20):
        mirror = watch()
        if saves:
            mirror.saves("a.py", str(turn))
        mirror.watcher.stop()
    assert resources()[0] <= threads
    assert len(resources()[1]) <= len(descriptors)
