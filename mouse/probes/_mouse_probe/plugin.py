"""What `pytest -p` loads, in Mouse's own process and in xdist's workers. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os

import pytest

from . import launch, measuring
from .observer import Observer
from .places import Places
from .probe import Probe


@pytest.hookimpl(trylast=True)
def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    if not hasattr(pytest, "version_tuple"):
        raise pytest.UsageError(f"Mouse needs pytest 7 or later; upgrade from {pytest.__version__}")
    if pluginmanager.is_blocked("cacheprovider"):
        parser.addini("cache_dir", "Mouse sets this whether or not the cache is on.")
    if launch.started:
        observer, channel, job = launch.started
        probe = Probe(observer, channel, job)
        launch.senders.append(probe.send)
    else:
        if folder := os.environ.get(launch.COVERAGE_VARIABLE):
            measuring.start(folder, os.path.basename(os.environ["COVERAGE_FILE"]))
        observer = Observer(Places(os.environ[launch.ROOT_VARIABLE]))
        observer.install()
        probe = Probe(observer, None, {"coverage": folder})
    pluginmanager.register(probe)
