"""What `pytest -p` loads, in Mouse's own process and in xdist's workers. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys

import pytest

from . import launch
from .probe import Probe
from .variables import from_controller


@pytest.hookimpl(trylast=True)
def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    if not hasattr(pytest, "version_tuple"):
        raise pytest.UsageError(f"Mouse needs pytest 7 or later; upgrade from {pytest.__version__}")
    if pluginmanager.is_blocked("cacheprovider"):
        parser.addini("cache_dir", "Mouse sets this whether or not the cache is on.")
    if launch.unclaimed:
        start = launch.unclaimed.pop()
        sys.argv[:] = [start.job["script"] or sys.argv[0], *start.job["arguments"]]
    elif job := from_controller():
        start = launch.observe(None, job, os.path.basename(os.environ.get("COVERAGE_FILE", "")))
    else:
        return  # a test is running pytest with its own session's arguments
    probe = Probe(start)
    launch.on_exit.append(probe.conclude)
    pluginmanager.register(probe)
