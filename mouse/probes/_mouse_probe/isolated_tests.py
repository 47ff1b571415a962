"""A pytest plug-in that runs each test function alone, for a recording."""

from __future__ import annotations

from contextlib import suppress

import pytest

from .isolation import Fork, Function, Isolation
from .narrowing import Narrowing
from .recording import Recording


class IsolatedTests:
    def __init__(self, isolation: Isolation, recording: Recording, narrowing: Narrowing) -> None:
        self._isolation = isolation
        self._recording = recording
        self._narrowing = narrowing
        recording.ends_segments = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        by_function: dict[str, list[pytest.Item]] = {}
        for item in session.items:
            by_function.setdefault(self._narrowing.function_of(item), []).append(item)
        if factory := getattr(session.config, "_tmp_path_factory", None):
            factory.getbasetemp()  # or each fork would make one, and remove older ones
        functions = [
            Function(name, items[0].nodeid, self._narrowing.key_of(items[0]))
            for name, items in by_function.items()
        ]
        waiting = list(by_function.values())
        self._isolation.run(
            functions, lambda first, fork: self._run(session, waiting[first:], fork)
        )
        return True

    def _run(self, session: pytest.Session, waiting: list[list[pytest.Item]], fork: Fork) -> None:
        recording = self._recording
        try:
            for number, items in enumerate(waiting):
                later = waiting[number + 1][0] if number + 1 < len(waiting) else None
                for item, nextitem in zip(items, [*items[1:], later]):
                    item.config.hook.pytest_runtest_protocol(item=item, nextitem=nextitem)
                fork.add(recording.finish_function(), recording.shared_set_up_s)
                if session.shouldstop or not fork.goes_on(recording.shared_set_up_s):
                    break
        finally:
            fork.begin_teardown()
            with suppress(Exception):
                session.config.pluginmanager.get_plugin("runner").pytest_sessionfinish(session)  # type: ignore[union-attr]
