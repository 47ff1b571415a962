"""The logic that is written for macOS, against stand-ins for what only macOS has."""

import ctypes
import os
import sys
from collections.abc import Callable
from types import SimpleNamespace
from unittest import mock

import pytest

from blackboard import platforms
from mouse.probes._mouse_probe import checkpoint, macos
from mouse.project.tree import Tree
from mouse.watch.batching import Step
from mouse.watch.portable import PortableSource

SYSTEM = b"/System/Library/Frameworks/%s.framework/Versions/A/%s"


class Library:
    """The three functions of macOS's C library that the probe calls."""

    def __init__(self) -> None:
        self.images = [b"/usr/lib/libSystem.B.dylib", SYSTEM % (b"CoreFoundation", b"Core")]
        self.threads = 1
        self._dyld_get_image_name: Callable[[int], bytes] = lambda index: self.images[index]

    def _dyld_image_count(self) -> int:
        return len(self.images)

    def proc_pidinfo(self, pid: int, flavor: int, _: object, info, size: int) -> None:
        assert (pid, flavor, size) == (os.getpid(), 4, ctypes.sizeof(info))
        info[21] = self.threads


@pytest.fixture
def library(monkeypatch: pytest.MonkeyPatch) -> Library:
    monkeypatch.setattr(macos, "_MAC_PROCESS", macos.MacProcess(library := Library()))
    return library


def test_only_a_framework_that_the_project_loads_rules_out_a_fork(library: Library) -> None:
    library.images.append(b"/Users/me/.venv/lib/_speedups.so")
    assert macos.system_hazard() is None
    library.images.append(SYSTEM % (b"Security", b"Security"))
    assert macos.system_hazard() == "importing the tests loads the system framework Security"


def test_a_native_thread_rules_out_a_fork(library: Library) -> None:
    library.threads = 2
    assert macos.system_hazard() == "importing the tests starts a native thread"


def test_the_early_checkpoint_leaves_out_a_module_that_is_unsafe(library: Library) -> None:
    observer = SimpleNamespace(usage={checkpoint.SESSION: SimpleNamespace(modules=set())})
    assert checkpoint.preload(["json"], observer) is None
    library.threads = 2
    assert checkpoint.preload(["json"], observer) == "json"


@pytest.mark.parametrize(("flags", "is_dropped"), [(0x1, True), (0x4, True), (0x1000, False)])
def test_dropped_file_events_cause_a_scan(tmp_path, monkeypatch, flags, is_dropped) -> None:
    """With watchdog's own Python code, above a stand-in for its extension."""
    monkeypatch.setattr(platforms, "IS_MACOS", True)
    monkeypatch.delenv(platforms.PORTABLE_VARIABLE, raising=False)
    reported = []
    with mock.patch.dict(sys.modules, _watchdog_fsevents=mock.Mock()):
        source = PortableSource(Tree(tmp_path, []), reported.extend)
    source.refresh()
    observer = source._observer
    [emitter] = observer.emitters
    emitter.queue_events = mock.Mock()  # the events themselves come from the extension
    emitter.events_callback([os.fsencode(tmp_path)], [0], [flags], [1])
    while not observer.event_queue.empty():
        observer.dispatch_events(observer.event_queue)
    assert reported == [(".", Step.FINISHED)] * is_dropped
