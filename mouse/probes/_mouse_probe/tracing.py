"""Records the functions and files that each test touches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import CodeType

from .codes import CodeIndex
from .compilers import Compilers
from .observer import Observer
from .tracer import make_tracer


class Tracing:
    def __init__(self, observer: Observer) -> None:
        self.index = CodeIndex()
        self.tracer = make_tracer(observer.places)
        self._open: list[set[str]] = []
        self._test: set[str] = set()
        self._shared_fixtures: dict[str, set[str]] = {}
        self._compilers = Compilers(self.index)
        observer.handlers["object.__getattr__"] = self._compilers.attribute_read
        observer.on_module = self._loaded
        observer.on_read = self._touched

    def stop(self) -> list[CodeType]:
        """What may have run since the tracer was started."""
        return self.tracer.stop() + self._compilers.compiled

    def take_trace(self, fixtures: Iterable[str]) -> list[str]:
        """Of the test that has just ended, and of the shared fixtures that it used."""
        touched, self._test = self._test, set()
        for fixture in fixtures:
            touched.update(self._shared_fixtures.get(fixture, ()))
        return list(touched)

    @contextmanager
    def recording(self, shared_fixture: str | None = None) -> Iterator[None]:
        fixtures = self._shared_fixtures
        into = fixtures.setdefault(shared_fixture, set()) if shared_fixture else self._test
        if self._open:
            self._flush()
        self._open.append(into)
        self.tracer.start()
        try:
            yield
        finally:
            self._flush()
            self._open.pop()
            if self._open:
                self.tracer.start()

    def _flush(self) -> None:
        names = set(map(self.index.names.get, map(id, self.stop())))
        self._open[-1].update(filter(None, names))

    def _loaded(self, path: str, code: CodeType) -> None:
        self.tracer.follow(self.index.add_module(path, code))
        self._touched(path)

    def _touched(self, path: str) -> None:
        if self._open:
            self._open[-1].add(path)
