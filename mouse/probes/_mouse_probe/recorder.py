"""Tells Mouse of a run in which one test follows another, whatever the runner."""

from __future__ import annotations

import posix
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, Callable

from . import measuring
from .channel import Channel
from .choice import Choice
from .errors import clip, describe
from .launch import Start, leave_the_path
from .observer import SESSION
from .stopping import Stopping

_WRITES_KEPT = 2000


class Recorder:
    def __init__(self, start: Start) -> None:
        observer, channel, job = start[:3]
        assert channel
        leave_the_path()
        self.observer = observer
        self.stopping = Stopping(self.send, on_abort=self.interrupted)
        self.take(channel, job)
        self.before_finishing: Callable[[dict[str, Any]], None] = lambda outcome: None
        self.collected: set[str] = set()
        self.patterns: list[str] = []
        self.current: dict[str, Any] = {}  # the outcome so far of the running test
        self.is_complete = False
        self._began_at = 0.0
        self._clock = [monotonic]  # out of sight of libraries that freeze time
        self._printed: deque[str] = deque(maxlen=_WRITES_KEPT)
        observer.on_write = lambda path: self.send("wrote", path=path)
        for stream in (sys.stdout, sys.stderr):
            self._record_output(stream)

    def take(self, channel: Channel, job: dict[str, Any]) -> None:
        """Also in a fork, which has its own of each."""
        self.channel, self.job, self.choice = channel, job, Choice(job)
        self.stopping.file = job["stop_file"]

    def send(self, kind: str, **fields: Any) -> None:
        self.channel.send(kind, **fields)

    def perform(self, run: Callable[[], int]) -> None:
        """Run the tests and exit. A test that is running in the end is blamed for that."""
        pid = posix.getpid()
        self.stopping.defer_interrupts()
        try:
            code = run()
        except (KeyboardInterrupt, SystemExit) as ending:
            if pid != posix.getpid():  # a child that a test forked
                raise
            self.interrupted(ending)
            code = 2
        self.conclude(code)
        sys.exit(code)

    def conclude(self, code: int) -> None:
        self.send_observations()
        measuring.stop()
        self.send("done", exit_code=code, complete=self.is_complete)

    def send_observations(self) -> None:
        self.send(
            "observed",
            **self.observer.as_json(),
            collected=sorted(self.collected),
            written=sorted(self.observer.written),
            patterns=self.patterns,
        )

    def file_of(self, path: str) -> str:
        return self.observer.places.in_project(path) or path

    @contextmanager
    def loading(self, file: str, *, owner: str) -> Iterator[None]:
        """Says which file to blame if the process ends now."""
        self.send("loading", test_id=file, file=file)
        outer, self.observer.owner = self.observer.owner, owner
        yield
        self.observer.owner = outer
        self.send("loaded")

    def begin(self, test_id: str, line: int | None = None) -> None:
        self.finish()
        file, _, name = test_id.partition("::")
        self.send("started", test_id=test_id, key=test_id)
        self.observer.owner = file
        self.current = {
            "test_id": test_id,
            "key": test_id,
            "file": file,
            "name": name.rpartition("::")[2] or file,
            "line": line,
        }
        self._printed.clear()
        self._began_at = self._clock[0]()

    def count(self, tally: str) -> None:
        self.current[tally] = self.current.get(tally, 0) + 1

    def describe(self, error: BaseException) -> dict[str, Any]:
        return describe(error, self.current.get("file", ""), self.observer.places)

    def fail(self, error_info: dict[str, Any]) -> None:
        self.count("failed")
        first = self.current.setdefault("error_info", error_info)
        if first is error_info:
            self.send("failed", outcome=self.current)
        else:
            both = f"{first['stack_trace']}\n\nand then:\n\n{error_info['stack_trace']}"
            first["stack_trace"] = clip(both)

    def fail_file(self, file: str, error: BaseException, phase: str, **fields: Any) -> None:
        """For what goes wrong outside any test."""
        if not self.choice.has_run(file):
            self.begin(file)
            self.fail({**self.describe(error), "phase": phase, **fields})
            self.finish()

    def fail_to_start(self, error: BaseException, script: str) -> None:
        """No test can run. The last of the project's files that the error went through is blamed."""
        frames = self.describe(error)["frames"]
        file = frames[-1].rpartition(":")[0] if frames else script
        error_info = {**describe(error, file, self.observer.places), "phase": "collect"}
        outcome = dict.fromkeys(("test_id", "key", "file", "name"), file)
        for kind in ("failed", "finished"):
            self.send(kind, outcome={**outcome, "failed": 1, "error_info": error_info})

    def interrupted(self, error: BaseException) -> None:
        self.send("interrupted", error_info=self.describe(error))

    def finish(self) -> None:
        outcome, self.current = self.current, {}
        if outcome:
            if "error_info" in outcome and not outcome["error_info"].get("output"):
                outcome["error_info"]["output"] = clip("".join(self._printed.copy()))
            outcome["duration_ms"] = max(0, (self._clock[0]() - self._began_at) * 1000)
            self.before_finishing(outcome)
            self.send("finished", outcome=outcome)
            self.observer.owner = SESSION

    def _record_output(self, stream: Any) -> None:
        """The stream stays the real one, which tests may ask for its descriptor or its buffer."""
        original = stream.write

        def write(text: str) -> Any:
            written = original(text)
            self._printed.append(clip(text))
            return written

        stream.write = write
