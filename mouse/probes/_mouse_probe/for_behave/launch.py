"""Starts behave as `python -m behave` would, with the probe in it."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any

from ..launch import begin, pose_as_main
from ..recorder import Recorder


def main(descriptor: int) -> None:
    if started := begin(descriptor, "behave"):
        recorder = Recorder(started)
        recorder.perform(lambda: _run(recorder, started.job))


def _run(recorder: Recorder, job: dict[str, Any]) -> int:
    from .loading import Loading, UnloadableError
    from .running import Running

    recorder.observer.places.runner = f"{import_module('behave').__path__[0]}/"
    main_file = pose_as_main("behave")
    sys.argv[:] = [job["script"] or main_file, *job["arguments"]]
    config = import_module("behave.configuration").Configuration(job["arguments"])
    # Every selected scenario runs, and no report lands in the project.
    config.stop = config.junit = config.show_snippets = False
    config.reporters, config.outputs, config.format = [], [], []
    config.default_format = "null"
    loading = Loading(recorder)
    Running(recorder, loading)
    try:
        return int(import_module("behave.__main__").run_behave(config))
    except UnloadableError:
        return 1
