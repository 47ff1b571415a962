"""A pytest plug-in that traces only fixtures and the tests themselves: most calls are pytest's."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from .tracing import Tracing


class TracedTests(Tracing):
    def trace_of(self, item: pytest.Item) -> list[str]:
        return self.take_trace(getattr(item, "fixturenames", ()))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        with self.recording(fixturedef.argname if fixturedef.scope != "function" else None):
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        with self.recording():
            yield
