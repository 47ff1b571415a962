"""Starts pytest as the project's command would, with the probe in it."""

from __future__ import annotations

import atexit
import gc
import os
import runpy
import signal
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Callable, NamedTuple

from . import measuring
from .channel import Channel
from .observer import SESSION, Observer
from .places import Places
from .variables import Variables

if TYPE_CHECKING:
    from .segments import Segments

PROBES = os.path.dirname(os.path.dirname(__file__))


class Start(NamedTuple):
    observer: Observer
    channel: Channel | None  # None in an xdist worker, which speaks through its controller
    job: dict[str, Any]
    variables: Variables
    segments: Segments | None = None  # if the job records inputs


# The plug-in is made by pytest, which can hand it nothing.
unclaimed: list[Start] = []
on_exit: list[Callable[[int, BaseException | None], None]] = []


def begin(descriptor: int, runner: str) -> Start | None:
    """Take the job and start observing, as for any runner. None if that is not installed."""
    channel = Channel(descriptor)
    job = channel.receive()
    channel.use_bell(job.get("bell"))
    # A shell's background jobs inherit SIGINT ignored, and it is how Mouse ends a hang.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, os.path.dirname(job["script"]) if job["script"] else os.getcwd())
    if not find_spec(runner):
        channel.send("missing")
        return None
    start = observe(channel, job, f"data-{os.environ['MOUSE_WORKER']}")
    if job.get("record"):  # before the project's code is imported
        from .segments import Segments

        start = start._replace(segments=Segments(start.observer, job))
    return start


def observe(channel: Channel | None, job: dict[str, Any], coverage_data: str) -> Start:
    variables = Variables(job["by_hand"])
    if job["coverage"]:
        measuring.start(job["coverage"], coverage_data)
    observer = Observer(Places(job["root"]))
    observer.usage[SESSION].reads.update(job.get("inputs", ()))
    observer.install()
    return Start(observer, channel, job, variables)


def leave_the_path() -> None:
    """The probes' folder has names, such as `node`, that a project's import must not find."""
    if PROBES in sys.path:
        sys.path.remove(PROBES)


def pose_as_main(package: str) -> str:
    """As `python -m` would have it: python-dotenv and multiprocessing look. Returns its file."""
    spec = find_spec(f"{package}.__main__")
    assert spec and spec.origin
    vars(sys.modules["__main__"]).update(__spec__=spec, __file__=spec.origin)
    return spec.origin


def main(descriptor: int) -> None:
    start = begin(descriptor, "pytest")
    if not (start and start.channel):
        return
    channel, job = start.channel, start.job
    unclaimed.append(start)
    on_exit.append(lambda code, error: channel.send("done", exit_code=code))
    # The plug-in takes Mouse's own out again, as soon as pytest has read them.
    sys.argv[:] = ["pytest", "-p", f"{__package__}.plugin", *job["options"], *job["arguments"]]
    pid = os.getpid()
    try:
        runpy.run_module("pytest", run_name="__main__", alter_sys=True)
    except BaseException as ending:
        code = exit_code_of(ending)
        if job.get("pause") and pid != os.getpid():
            atexit._run_exitfuncs()  # Mouse cannot wait for a fork's exit
        if job.get("pause") or pid == os.getpid():  # not a child that a test forked
            measuring.stop()
            on_exit[-1](code, None if isinstance(ending, SystemExit) else ending)
        gc.freeze()  # pytest has just collected garbage, and the exit would do it all again
        raise


def exit_code_of(ending: BaseException) -> int:
    code = ending.code if isinstance(ending, SystemExit) else 1
    return int(code or 0) if code is None or isinstance(code, int) else 1
