"""Has the project's coverage.py measure this process, by the project's settings."""

from __future__ import annotations

import atexit
import os
import warnings
from argparse import Namespace
from typing import Any

_running: list[Any] = []


def start(folder: str, data_file: str) -> None:
    """As early as `coverage run` would. What goes wrong is left in `folder`, and the tests run."""
    os.environ["COVERAGE_FILE"] = os.path.join(folder, data_file)
    try:
        import coverage

        if "COVERAGE_PROCESS_CONFIG" in os.environ and coverage.Coverage.current():
            return  # a worker of xdist's, which the project's `patch` setting has seen to
        measuring = coverage.Coverage(data_suffix=True)
        measuring.start()
    except Exception as error:
        _leave(folder, "problem", str(error))
    else:
        _running.append(measuring)
        atexit.register(stop)


def stop(*, save: bool = True) -> None:
    while _running:
        measuring = _running.pop()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            measuring.stop()
            if save:
                measuring.save()


def give_way(folder: str, options: Namespace) -> None:
    """To pytest-cov, which knows best what the project's `--cov` options mean."""
    if getattr(options, "cov_source", None) and not options.no_cov:
        stop(save=False)
        _leave(folder, "settings", options.cov_config)


def _leave(folder: str, name: str, text: str) -> None:
    with open(os.path.join(folder, name), "w", encoding="utf-8") as note:
        note.write(text)
