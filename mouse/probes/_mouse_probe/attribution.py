"""A pytest plug-in that tells the observer which test file is at work."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from .narrowing import Narrowing
from .observer import SESSION, Observer
from .wrapping import outermost


class Attribution:
    def __init__(self, observer: Observer, narrowing: Narrowing) -> None:
        self._observer = observer
        self._narrowing = narrowing
        self._spawning_fixtures: set[str] = set()
        self.collected: set[str] = set()

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if session.config.getoption("doctestglob", None):
            self._collects_prose()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        file = collector.getparent(pytest.File)  # type: ignore[type-abstract]
        outer = self._observer.owner
        if file and not isinstance(file, pytest.Package):
            self._observer.owner = self._narrowing.file_of(file.path)
            self.collected.add(self._observer.owner)
            if file.path.suffix != ".py":
                self._collects_prose()
        yield
        self._observer.owner = outer

    @outermost
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        self._observer.owner = self._narrowing.key_of(item).partition("::")[0]
        try:
            return (yield)
        finally:
            spawning = self._spawning_fixtures
            if spawning and spawning.intersection(getattr(item, "fixturenames", ())):
                self._observer.usage[self._observer.owner].spawns = True
            self._observer.owner = SESSION

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """A shared fixture starts its process for the first test, and serves them all."""
        before = self._observer.spawn_count
        yield
        if self._observer.spawn_count > before and fixturedef.scope != "function":
            self._spawning_fixtures.add(fixturedef.argname)

    def note_snapshot_owners(self) -> None:
        """syrupy fails the session if a test file is deleted and its snapshots are not."""
        listed = self._observer.usage[SESSION].listed
        folders = (f"./{path}".partition("/__snapshots__") for path in list(listed))
        listed.update(parent[2:] or "." for parent, found, _ in folders if found)

    def _collects_prose(self) -> None:
        """A new file of any name may then be a test, as if the session listed every folder."""
        self._observer.usage[SESSION].listed.add(".")
