"""Mouse, driven only through its commands and its events."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from benchmarks.commands import BenchmarkError, progress, run
from benchmarks.edits import Edit, saved
from benchmarks.stats import Sample
from benchmarks.subscriber import Arrival, Subscriber
from benchmarks.workspace import Copy

_A_VERDICT = (0, 1, 2)
_ANY_STATUS = (0, 1, 2, 3)


@dataclass(frozen=True, kw_only=True)
class MouseSample(Sample):
    """Its verdict is the first TEST_RESULT: the likely one, unless Mouse gave only the settled."""

    failure_stage: str | None
    tests_before_failure: int
    verdict_stage: str
    passed: int
    failed: int


class MouseDriver:
    """A daemon on its own copy of a project, with a subscriber, for the length of a `with`."""

    def __init__(self, commands: Path, copy: Copy, *, keeps_state: bool = False) -> None:
        self.copy = copy
        self._keeps_state = keeps_state
        self.python = commands / "python"
        self._commands = commands
        self.state = copy.folder / "state"
        self._patience_s = 1800 if copy.project.large else 180
        self.environment = copy.environment() | {
            "XDG_STATE_HOME": str(self.state),
            "MOUSE_PYTHON": str(copy.python),
            "MOUSE_FULL_INTERVAL": "0",
        }

    def __enter__(self) -> Self:
        name = self.copy.project.name
        progress(f"{name}: starting Mouse")
        # A benchmark that was killed may have left its daemon. Its history goes too, since it
        # would tell Mouse which tests these very edits break.
        self.mouse("stop")
        if not self._keeps_state:
            shutil.rmtree(self.state, ignore_errors=True)
        with ExitStack() as cleanup:
            cleanup.callback(self.mouse, "stop")
            self.mouse("start")
            self.subscriber = Subscriber(self.command("blackboard"), self.environment)
            cleanup.callback(self.subscriber.close)
            self.settle()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def mouse(self, *arguments: str, exit_codes: tuple[int, ...] = (0,)) -> str:
        command = (*self.command("mouse"), *arguments)
        return run(*command, environment=self.environment, exit_codes=exit_codes)

    def status(self) -> Any:
        return json.loads(self.mouse("status", "--json", exit_codes=_ANY_STATUS))

    @property
    def pid(self) -> int:
        return int(self.status()["daemon"]["pid"])

    def post(self, event_type: str, data: object) -> Any:
        command = (*self.command("blackboard"), "post", event_type, json.dumps(data))
        return json.loads(run(*command, environment=self.environment))

    def events(self, after: int = 0) -> list[Any]:
        command = (*self.command("blackboard"), "read", "--after", str(after))
        return list(map(json.loads, run(*command, environment=self.environment).splitlines()))

    def last_result(self) -> Any:
        command = (*self.command("blackboard"), "read", "--type", "TEST_RESULT", "--last", "1")
        return json.loads(run(*command, environment=self.environment))["data"]

    def log(self) -> str:
        return next(self.state.glob("mouse/*/daemon.log")).read_text()

    def wait(self, *flags: str) -> Any:
        """The report of `mouse wait`, whatever its verdict."""
        arguments = ("wait", *flags, "--json", "--timeout", str(self._patience_s))
        return json.loads(self.mouse(*arguments, exit_codes=_A_VERDICT))

    def settle(self) -> None:
        """Wait until the unedited project is green, and checkpoints and traces are ready."""
        report = self.wait()
        if report["status"] != "pass":
            failing = ", ".join(failure["test_id"] for failure in report["failures"][:3])
            raise BenchmarkError(f"Mouse fails {self.copy.root} with no edit in it: {failing}")
        self.wait_until_idle()

    def wait_until_idle(self) -> None:
        deadline = time.monotonic() + self._patience_s
        while (activity := self.status()["daemon"]["activity"]) != "idle":
            if time.monotonic() > deadline:
                raise BenchmarkError(f"Mouse is still busy after {self._patience_s} s: {activity}")
            time.sleep(0.2)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.mouse("pause")
        yield
        self.mouse("resume")

    def measure(self, edit: Edit) -> MouseSample:
        """Save the edit, and undo it once there is a failure and a result, or a settled pass."""
        self.subscriber.discard_backlog()
        with saved(edit, self.copy.root) as saved_at:
            return self._sample(saved_at)

    def follow(self, save: Callable[[], None]) -> MouseSample:
        """Like `measure`, for a save that is not undone."""
        self.subscriber.discard_backlog()
        saved_at = time.monotonic()
        save()
        return self._sample(saved_at)

    def until_a_result(self, save: Callable[[], None]) -> None:
        """Save, and return at the first TEST_RESULT for it, of either stage."""
        self.subscriber.discard_backlog()
        saved_at = time.monotonic()
        save()
        next(event for event in self._answers(saved_at) if event.event_type == "TEST_RESULT")

    def until_settling(self, save: Callable[[], None]) -> None:
        """Save, and return once the settled run for it has begun or ended."""
        self.subscriber.discard_backlog()
        deadline = time.monotonic() + self._patience_s
        save()
        while self.subscriber.next_event(deadline).event_type != "FILE_CHANGED":
            pass
        while self.subscriber.next_event(deadline).data.get("stage") != "settled":
            pass

    def _sample(self, saved_at: float) -> MouseSample:
        failure = result = None
        for event in self._answers(saved_at):
            if event.event_type == "TEST_FAILED":
                failure = failure or event
            elif event.event_type == "TEST_RESULT":
                result = result or event
                if event.data["stage"] == "settled":
                    break
            if failure and result:
                break
        assert result is not None
        return MouseSample(
            first_failure_s=failure.arrived_at - saved_at if failure else None,
            failure_stage=failure.data["stage"] if failure else None,
            tests_before_failure=failure.data["tests_run"] if failure else 0,
            verdict_s=result.arrived_at - saved_at,
            verdict_stage=result.data["stage"],
            tests_run=result.data["passed"] + result.data["failed"],
            passed=result.data["passed"],
            failed=result.data["failed"],
        )

    def _answers(self, saved_at: float) -> Iterator[Arrival]:
        """The events of runs that began after the save was noticed; an older run earns nothing."""
        changes: set[int] = set()
        runs: set[object] = set()
        while True:
            event = self.subscriber.next_event(deadline=saved_at + self._patience_s)
            if event.event_type == "FILE_CHANGED" and event.arrived_at > saved_at:
                changes.add(event.seq)
            elif event.event_type == "TEST_STARTED" and changes:
                runs.add(event.data["run_id"])
            elif changes & set(event.data.get("caused_by", ())) or (
                event.data.get("run_id") in runs and not _leaves_work(event)
            ):
                yield event

    def command(self, name: str) -> list[str]:
        return [str(self._commands / name), "-C", str(self.copy.root)]


def _leaves_work(event: Arrival) -> bool:
    """A run that was planned just before the save can start after it, and says so in this way."""
    return event.event_type == "TEST_RESULT" and event.data["project"]["status"] == "unknown"
