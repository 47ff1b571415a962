"""Fails if watchdog changes the undocumented parts that mouse/watch/kernel.py uses."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")


def test_this_version_of_watchdog_is_compatible(tmp_path):
    from mouse.watch.kernel import FOLDER_LEFT, Inotify

    folder = tmp_path / "watched"
    folder.mkdir()
    inotify = Inotify()
    try:
        with pytest.raises(FileNotFoundError):
            inotify.watch(str(tmp_path / "missing"))
        descriptor = inotify.watch(str(folder))
        assert inotify.take() == []
        (folder / "a").write_text("a")
        (folder / "a").rename(folder / "b")
        (folder / "b").unlink()
        folder.rename(tmp_path / "moved")
        inotify.unwatch(descriptor)
        created, written, closed, left, arrived, deleted, moved, dropped = inotify.take()
    finally:
        inotify.close()
    assert (created.wd, created.name, arrived.name) == (descriptor, b"a", b"b")
    assert created.is_create and written.is_modify and closed.is_close_write and deleted.is_delete
    assert left.is_moved_from and arrived.is_moved_to and left.is_move
    assert left.cookie == arrived.cookie != 0
    assert moved.mask & FOLDER_LEFT and not dropped.name
    assert not (created.is_directory or created.is_queue_overflow)
