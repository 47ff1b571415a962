"""What a fork of the late checkpoint does differently from a cold pytest."""

from __future__ import annotations

import atexit
import os
from contextlib import suppress
from typing import Any

import pytest


def clean_up(session: pytest.Session) -> None:
    """Tear down this fork's fixtures, but not the session, which later forks share."""
    plugins = session.config.pluginmanager
    with suppress(Exception):
        plugins.get_plugin("runner").pytest_sessionfinish(session)  # type: ignore[union-attr]
    with suppress(Exception):
        plugins.get_plugin("tmpdir").pytest_sessionfinish(session, 0)  # type: ignore[union-attr]
    atexit._run_exitfuncs()


def discard_captured(capture: Any) -> None:
    """Unread: a fork that was killed may have left gigabytes in the files that all forks share."""
    if capture:
        capture.resume_global_capture()
        for descriptor in (1, 2):
            with suppress(OSError):
                os.ftruncate(descriptor, 0)
        capture.suspend_global_capture()


def avoid_rendering(item: pytest.Function) -> None:
    """Even with `--tb=no`, pytest spends milliseconds on a traceback that nobody will read."""
    render = item.repr_failure

    def brief(excinfo: Any) -> Any:
        return (
            render(excinfo)
            if excinfo.errisinstance(pytest.FixtureLookupError)
            else excinfo.typename
        )

    item.repr_failure = brief  # type: ignore[method-assign]
