"""`take_recent` names every write that came before it, with no waiting."""

import itertools
import sys
import threading

import pytest

from mouse.watch import watcher
from mouse.watch.portable import PortableSource
from tests.project.support import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only inotify can tell")


def test_each_write_is_named_once_and_still_makes_a_batch(root, watch):
    mirror = watch()
    assert mirror.watcher.take_recent() == set()
    names = [f"pkg/{turn}.py" for turn in range(300)]
    for name in names:
        write(root, {name: name, "out/ignored": name})
        assert mirror.watcher.take_recent() == {name}
    assert mirror.drain() == set(names)
    assert mirror.watcher.take_recent() == {"fence"}


def test_a_new_folder_stands_for_its_files_and_is_watched_from_then_on(root, watch):
    take = watch().watcher.take_recent
    write(root, {"x/y/c.py": "c"})
    (root / "a.py").rename(root / "z.py")
    assert take() >= {"x", "a.py", "z.py"}
    write(root, {"x/y/c.py": "edited"})
    assert take() == {"x/y/c.py"}


def test_writes_that_race_with_the_call_are_never_lost(root, watch):
    take = watch().watcher.take_recent
    written, numbers = [], itertools.count()

    def keep_writing():
        while (number := next(numbers)) < 1000:
            write(root, {f"pkg/{number}.py": ""})
            written.append(f"pkg/{number}.py")

    writers = [threading.Thread(target=keep_writing) for _ in range(2)]
    for writer in writers:
        writer.start()
    seen = set()
    while any(writer.is_alive() for writer in writers):
        before = set(written.copy())
        seen |= take()
        assert before <= seen
    assert seen | take() == set(written)


def test_too_many_paths_are_forgotten(root, watch, monkeypatch):
    monkeypatch.setattr(watcher, "MAX_RECENT_PATHS", 5)
    take = watch().watcher.take_recent
    write(root, {f"{number}.py": "" for number in range(6)})
    assert take() == {"."}
    assert take() == set()


def test_the_portable_source_and_a_stopped_watcher_cannot_know(watch):
    assert watch(make_source=PortableSource).watcher.take_recent() == {"."}
    stopped = watch().watcher
    stopped.stop()
    assert stopped.take_recent() == {"."}
