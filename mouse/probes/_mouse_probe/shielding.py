"""A pytest plug-in that lets a fixture finish setting up or tearing down before a SIGINT."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
from collections.abc import Generator
from typing import Any

import pytest


class Shielding:
    def __init__(self) -> None:
        self._shielded = False
        self._interrupted = False

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self) -> None:
        if self._interrupted and not self._shielded:
            self._interrupted = False
            raise KeyboardInterrupt

    def _on_interrupt(self, *_: object) -> None:
        # A fixture may have saved this handler, and put it back long after.
        if not self._shielded or self._interrupted:
            self._interrupted = False
            raise KeyboardInterrupt
        self._interrupted = True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self) -> Generator[None, Any, None]:
        """The handler is Python's own while a test runs, because asyncio and Trio look for that."""
        try:
            if _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
                _signal.signal(_signal.SIGINT, self._on_interrupt)
        except ValueError:  # not the main thread
            yield
            return
        self._shielded = True
        try:
            yield
        finally:
            self._shielded = False
            if _signal.getsignal(_signal.SIGINT) == self._on_interrupt:
                _signal.signal(_signal.SIGINT, _signal.default_int_handler)

    pytest_runtest_teardown = pytest_runtest_setup
