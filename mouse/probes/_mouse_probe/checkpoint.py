"""A paused process that never runs a test, and forks one that does on request."""

from __future__ import annotations

import _socket
import atexit
import importlib
import os
import random
import signal
import stat
import sys
import threading
import warnings
from contextlib import suppress
from typing import Any, Callable

from .channel import Channel
from .macos import system_hazard
from .observer import SESSION, Observer
from .pages import copy_ahead

_DESCRIPTOR_BYTES = 4


def open_descriptors() -> dict[int, os.stat_result]:
    found = {}
    for name in os.listdir("/dev/fd"):
        with suppress(OSError):
            found[int(name)] = os.fstat(int(name))
    return found


def fork_hazard(own_descriptors: set[int]) -> str | None:
    """Why a fork of this process would differ from a cold start, if it would."""
    threads = len(sys._current_frames()) - 1
    if threads:
        names = [thread.name for thread in threading.enumerate()][1:] or ["unnamed"]
        return f"importing the tests starts a thread ({names[0]})"
    for descriptor, status in open_descriptors().items():
        if descriptor not in own_descriptors and _is_connection(descriptor, status):
            return "importing the tests opens a connection"
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
        return "importing the tests starts a process that stays"
    return system_hazard()


def _is_connection(descriptor: int, status: os.stat_result) -> bool:
    if stat.S_ISREG(status.st_mode):
        with suppress(OSError):
            return os.pread(descriptor, 15, 0) == b"SQLite format 3"
    return stat.S_ISSOCK(status.st_mode)


def preload(names: list[str], observer: Observer) -> str | None:
    """Import installed modules. Stops at one that is no good for this, and returns its name."""
    loaded = observer.usage[SESSION].modules
    for name in names:
        before = len(loaded), threading.active_count()
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            try:
                importlib.import_module(name)
            except Exception:
                return name
        # A warning at import may be what the project's `filterwarnings` makes an error of.
        if raised or before != (len(loaded), threading.active_count()) or system_hazard():
            return name
    return None


def installed_modules(observer: Observer, known: set[str]) -> list[str]:
    """The standard and third-party modules that were imported since `known`, in order."""
    names = []
    for name, module in list(sys.modules.items()):
        if name not in known and type(module) is type(sys):
            origin = vars(module).get("__file__")
            if origin and observer.places.is_installed(origin) and module.__name__ == name:
                names.append(name)
    return names


def pause(
    channel: Channel,
    observer: Observer,
    hazard: str | None,
    on_fork: Callable[[], None] = lambda: None,
) -> Channel | None:
    """Become a checkpoint, unless there is a hazard. Returns in each fork, with its channel."""
    if hazard:
        channel.send("refused", reason=hazard)
        return None
    usages = observer.usage.values()
    child = _serve(
        channel,
        on_fork,
        modules=sorted({path for usage in usages for path in usage.modules}),
        reads=sorted({path for usage in usages for path in usage.reads | usage.listed}),
    )
    observer.written.clear()
    return child


def _serve(channel: Channel, on_fork: Callable[[], None], **ready: Any) -> Channel:
    """Fork for each descriptor that Mouse sends. Returns in the children alone."""
    control = _socket.socket(fileno=channel.descriptor)
    control.setblocking(True)
    random_state = random.getstate()
    on_child_exit = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    channel.send("ready", **ready)
    while True:
        _, passed, _, _ = control.recvmsg(1, _socket.CMSG_LEN(_DESCRIPTOR_BYTES))
        if not passed:
            os._exit(0)
        descriptor = int.from_bytes(passed[0][2], sys.byteorder)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about native thread pools, which handle forks
            if not os.fork():
                break
        os.close(descriptor)
    control.close()
    os.setsid()
    signal.signal(signal.SIGCHLD, on_child_exit)
    random.setstate(random_state)  # Python reseeds it in a child
    atexit._clear()  # what the checkpoint made is needed by its later children too
    child = Channel(descriptor)
    child.send("forked", pid=os.getpid())
    on_fork()
    copy_ahead(descriptor)
    return child
