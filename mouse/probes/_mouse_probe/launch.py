"""Starts pytest as `python -m pytest` would, with the probe in it."""

from __future__ import annotations

import gc
import os
import runpy
import signal
import sys
from importlib.util import find_spec
from typing import Any, Callable

from . import measuring
from .channel import Channel
from .observer import Observer
from .places import Places

ROOT_VARIABLE = "_MOUSE_PROBE_ROOT"
COVERAGE_VARIABLE = "_MOUSE_PROBE_COVERAGE"

# The plug-in is made by pytest, which can hand it nothing.
started: tuple[Observer, Channel, dict[str, Any]] | None = None
senders: list[Callable[..., None]] = []


def begin(descriptor: int, runner: str) -> tuple[Observer, Channel, dict[str, Any]] | None:
    """Take the job and start observing, as for any runner. None if that is not installed."""
    channel = Channel(descriptor)
    job = channel.receive()
    # A shell's background jobs inherit SIGINT ignored, and it is how Mouse cancels.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if job["import_from_cwd"]:
        sys.path.insert(0, os.getcwd())
    if not find_spec(runner):
        channel.send("missing")
        return None
    if job.get("coverage"):
        measuring.start(job["coverage"], f"data-{os.environ['MOUSE_WORKER']}")
    observer = Observer(Places(job["root"]))
    observer.install()
    return observer, channel, job


def main(descriptor: int) -> None:
    global started
    started = begin(descriptor, "pytest")
    if not started:
        return
    _, channel, job = started
    senders.append(channel.send)
    os.environ[ROOT_VARIABLE] = job["root"]
    os.environ[COVERAGE_VARIABLE] = job.get("coverage") or ""
    sys.argv[:] = ["pytest", "-p", f"{__package__}.plugin", *job["arguments"]]
    pid = os.getpid()
    try:
        runpy.run_module("pytest", run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        if job.get("pause") or pid == os.getpid():  # not a child that a test forked
            measuring.stop()
            senders[-1]("done", exit_code=int(ending.code or 0))
        gc.freeze()  # pytest has just collected garbage, and the exit would do it all again
        raise
