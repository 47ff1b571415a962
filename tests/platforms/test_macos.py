"""The logic that is written for macOS, against stand-ins for what only macOS has."""

import ctypes
import os
from collections.abc import Callable
from types import SimpleNamespace

import pytest

from mouse.probes._mouse_probe import checkpoint, macos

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
