"""A second program on the blackboard, and the moment at which each event reached it."""

import json
import queue
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.commands import BenchmarkError, run

_MARKER = "BENCHMARK_STARTED"


@dataclass(frozen=True, kw_only=True)
class Arrival:
    arrived_at: float
    seq: int
    event_type: str
    data: dict[str, Any]


class Subscriber:
    """`blackboard read --follow`, in a process of its own."""

    def __init__(self, blackboard: Sequence[str], environment: Mapping[str, str]) -> None:
        marker = json.loads(run(*blackboard, "post", _MARKER, environment=environment))
        self._lines: queue.SimpleQueue[tuple[float, bytes] | None] = queue.SimpleQueue()
        self._process = subprocess.Popen(
            [*blackboard, "read", "--follow", "--after", str(marker["seq"] - 1)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        self.pid = self._process.pid
        threading.Thread(target=self._stamp_lines, daemon=True).start()
        try:
            # Once the marker has come, the subscriber's own start-up is out of the way.
            self.next_event(deadline=time.monotonic() + 60)
        except BaseException:
            self.close()
            raise

    def next_event(self, deadline: float) -> Arrival:
        try:
            stamped = self._lines.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            raise BenchmarkError("an expected event never came to the subscriber") from None
        if stamped is None:
            raise BenchmarkError(f"`blackboard read` exited with {self._process.wait()}")
        arrived_at, line = stamped
        event = json.loads(line)
        return Arrival(
            arrived_at=arrived_at,
            seq=event["seq"],
            event_type=event["event_type"],
            data=event["data"],
        )

    def discard_backlog(self) -> None:
        """Parsing old events must not compete with the tool that is being timed."""
        while not self._lines.empty():
            self.next_event(deadline=0)

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()

    def _stamp_lines(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                self._lines.put((time.monotonic(), line))
        self._lines.put(None)
