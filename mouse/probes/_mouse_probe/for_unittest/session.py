"""One job for a runner built on unittest: a cold run, a recording, a checkpoint or its fork."""

from __future__ import annotations

import atexit
import os
import sys
from time import monotonic
from typing import TYPE_CHECKING, Any, Callable

from .. import checkpoint
from ..hazards import PendingCleanUp
from ..launch import Start
from ..recorder import Recorder
from .notes import Notes
from .planning import Plan, keep_only, tests_in
from .result import Follower

if TYPE_CHECKING:
    from ..isolation import Fork


class Resources:
    """What the tests need and forks cannot share, such as a database."""

    def release(self) -> None:
        pass

    def acquire(self) -> None:
        pass

    def hazard(self) -> str | None:
        """Why the process must not become a checkpoint, if it must not."""
        return None


class Session:
    def __init__(self, start: Start) -> None:
        self.recorder = Recorder(start)
        self.plan = Plan(self.recorder)
        self.notes = Notes(self.recorder, start.segments)
        self._observer = start.observer
        self._segments = start.segments
        self._own_descriptors = set(checkpoint.open_descriptors())
        self._modules_at_start = set(sys.modules)
        self._clean_up: PendingCleanUp | None = None
        self._clock = [monotonic]  # out of sight of libraries that freeze time

    @property
    def job(self) -> dict[str, Any]:
        return self.recorder.job

    def perform(self, run: Callable[[], int]) -> None:
        """`run` loads the tests, and then calls `choose` and `run`."""
        is_a_fork = self.job.get("pause") == "early"
        if (is_a_fork and not self._pause_early()) or self._refuses_to_record():
            self.recorder.send("done", exit_code=2)
            return
        is_late = self.job.get("pause") == "late"
        if is_late or self.job["record"] == "alone":
            self._clean_up = PendingCleanUp(self._observer)
        if self.job["trace"]:
            from ..tracing import Tracing

            self.notes.tracing = Tracing(self._observer)
            if is_late:
                self.notes.tracing.tracer.start()

        def run_and_clean_up() -> int:
            code = run()
            if self._segments:
                self._segments.finish_start_up()
            if is_a_fork:
                atexit._run_exitfuncs()  # Mouse cannot wait for a fork's exit
            return code

        self.recorder.perform(run_and_clean_up)

    def choose(self, suite: Any) -> None:
        ids = [self.plan.id_of(test) for test in tests_in(suite)]
        if self._segments:
            self._segments.write({"order": [each for each in ids if "::" in each]})
        self.plan.narrow(suite)

    def run(self, suite: Any, result: Any, run: Callable[[], object], resources: Resources) -> None:
        """`run` runs that suite with that result."""
        __tracebackhide__ = True

        def run_tests() -> None:
            __tracebackhide__ = True
            Follower(self.recorder, self.plan, self.notes, result).run(run)

        if self._segments:
            self._segments.start_up_went_on()
        if self.job.get("pause") == "late":
            if self._pause_late(resources):
                self._run_in_a_fork(suite, run_tests, resources)
        elif self.job["record"] == "alone":
            self._isolate(suite, run_tests, resources)
        else:
            self.recorder.send("collected")
            run_tests()
            self.recorder.is_complete = not result.shouldStop

    def _refuses_to_record(self) -> bool:
        if not self._segments:
            return False
        from ..segments import reason_not_to_record

        if refusal := reason_not_to_record():
            self._segments.write({"refusal": refusal})
        return bool(refusal)

    def _fork_hazard(self) -> str | None:
        hazard = checkpoint.fork_hazard(self._own_descriptors)
        return hazard or (self._clean_up.hazard() if self._clean_up else None)

    def _pause_early(self) -> bool:
        if unfit := checkpoint.preload(self.job["preload"], self._observer):
            self.recorder.send("unfit", module=unfit)
            return False
        return self._pause(self._fork_hazard())

    def _pause_late(self, resources: Resources) -> bool:
        from ..swap import Swapper

        if self.recorder.stopping.is_wanted:  # some files were not loaded
            return False
        assert self.notes.tracing
        resources.release()
        swapper = Swapper(self.notes.tracing)
        installed = checkpoint.installed_modules(self._observer, self._modules_at_start)
        self.recorder.send("imports", modules=installed)
        if not self._pause(self._fork_hazard() or resources.hazard()):
            return False
        swapper.apply_or_exit(self.job["patches"], self.recorder.send)
        return True

    def _pause(self, hazard: str | None) -> bool:
        """Become a checkpoint. Returns True in each fork, once that has its job."""
        if channel := checkpoint.pause(self.recorder.channel, self._observer, hazard):
            self._own_descriptors.add(channel.descriptor)
            self.recorder.take(channel, {**self.job, "pause": None, **channel.receive()})
            self.recorder.stopping.defer_interrupts()
        return bool(channel)

    def _run_in_a_fork(self, suite: Any, run: Callable[[], None], resources: Resources) -> None:
        """It never returns: the rest of the runner would tear down what later forks need."""
        code = 2
        try:
            self.plan.narrow(suite)
            resources.acquire()
            try:
                self.recorder.send("collected")
                run()
            finally:
                resources.release()
            code = 0
        finally:
            atexit._run_exitfuncs()
            is_complete = not (code or self.recorder.stopping.is_wanted)
            self.recorder.send("done", exit_code=code, complete=is_complete)
            os._exit(0)

    def _isolate(self, suite: Any, run: Callable[[], None], resources: Resources) -> None:
        from ..isolation import Function, Isolation

        segments, tests = self._segments, [t for t in tests_in(suite) if "::" in self.plan.id_of(t)]
        assert segments
        began_at = self._clock[0]()
        resources.release()
        release_s = self._clock[0]() - began_at

        def run_from(first: int, fork: Fork) -> None:
            began_at = self._clock[0]()
            resources.acquire()
            try:
                self.notes.fork = fork
                self.notes.shared_set_up_s = release_s + self._clock[0]() - began_at
                keep_only(suite, set(map(id, tests[first:])))
                segments.start_up_went_on()
                run()
            finally:
                resources.release()

        ids = map(self.plan.id_of, tests)
        isolation = Isolation(
            segments, self.recorder.stopping, self.recorder.send, self._fork_hazard
        )
        isolation.run([Function(each, each, each) for each in ids], run_from)
        self.recorder.is_complete = not self.recorder.stopping.is_wanted
