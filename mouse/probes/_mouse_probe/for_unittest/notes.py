"""Traces each of unittest's tests, or records its inputs, if the job asks for that."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any

from ..recorder import Recorder

if TYPE_CHECKING:
    from ..isolation import Fork
    from ..segments import Segments
    from ..tracing import Tracing


class Notes:
    def __init__(self, recorder: Recorder, segments: Segments | None = None) -> None:
        self.tracing: Tracing | None = None
        self.fork: Fork | None = None  # in one that runs tests alone
        self.shared_set_up_s = 0.0
        self._recorder = recorder
        self._segments = segments
        self._clock = [monotonic]  # out of sight of libraries that freeze time
        self._traced = ExitStack()
        self._kind: type | None = None  # of the running test
        self._looked_s = 0.0
        recorder.before_finishing = self._finish

    def goes_on(self) -> bool:
        return not (self.fork and self._kind) or self.fork.goes_on(self.shared_set_up_s)

    @contextmanager
    def loading(self, file: str, *, is_a_segment: bool) -> Iterator[None]:
        __tracebackhide__ = True
        segments = self._segments
        if segments and is_a_segment:
            segments.begin(file)
        yield
        if segments and not is_a_segment:
            segments.start_up_went_on()
        elif segments:
            segments.has_run_code = True
            segments.write(segments.finish())

    def begin(self, test_id: str, kind: type) -> None:
        self._kind = kind
        if self.tracing:
            self._traced.enter_context(self.tracing.recording())
        if self._segments and "::" in test_id:
            self._segments.begin(test_id)
            self._looked_s = self._segments.looked_s

    @contextmanager
    def shared(self, step: str, owner: Any) -> Iterator[None]:
        """The set-up or teardown of a class or a module, if `owner` is not None."""
        __tracebackhide__ = True
        with ExitStack() as stack:
            if owner and self._kind:
                if self.tracing:
                    stack.enter_context(self.tracing.recording(_name_of(owner)))
                if self._segments:
                    self._segments.has_run_code |= step == "teardown"
                    self._segments.enter_step(f"{step} of {_name_of(owner)}")
                    stack.callback(self._segments.leave_step)
                began_at = self._clock[0]()
                yield
                self.shared_set_up_s += self._clock[0]() - began_at
            else:
                yield

    def before_the_last_teardown(self) -> None:
        if self.fork:
            self._recorder.finish()
            self.fork.begin_teardown()

    def _finish(self, outcome: dict[str, Any]) -> None:
        kind, self._kind, segments = self._kind, None, self._segments
        if kind and self.tracing:
            self._traced.close()
            outcome["trace"] = self.tracing.take_trace([_name_of(kind), kind.__module__])
        if kind and segments and "::" in outcome["key"]:
            # Or a test's stored time would be mostly Mouse's own.
            own_ms = (segments.looked_s - self._looked_s) * 1000
            outcome["duration_ms"] = max(0, outcome["duration_ms"] - own_ms)
            segments.has_run_code = True
            line = segments.finish(**{each: outcome.get(each, 0) for each in ("failed", "skipped")})
            if self.fork:
                self.fork.add(line, self.shared_set_up_s)
            elif not self._recorder.stopping.is_wanted:
                segments.write(line)


def _name_of(owner: Any) -> str:
    is_a_class = isinstance(owner, type)
    return f"{owner.__module__}.{owner.__qualname__}" if is_a_class else str(owner.__name__)
