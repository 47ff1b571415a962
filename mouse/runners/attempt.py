"""Follows one runner process from its job to its end, whatever end that is."""

import asyncio
import math
import signal
from collections.abc import Callable
from contextlib import suppress

from mouse.model.jobs import Job
from mouse.model.outcomes import Fault, Observations, Outcome, Target, Usage
from mouse.model.report import RunError
from mouse.runners import garbled
from mouse.runners.group import Group, Message
from mouse.runners.output import within_limit
from mouse.runners.protocol import Listener
from mouse.runners.secret_keys import is_masked, masked_key

TEARDOWN_GRACE_S = 5.0
_EXIT_GRACE_S = 2.0
_SAVING_GRACE_S = 20.0  # coverage tools write their counts as the process exits
_NO_PROGRESS = ("wrote", "used")  # a test can do these for ever


class Attempt:
    def __init__(
        self, child: Group, job: Job, listener: Listener, mask: Callable[[str], str]
    ) -> None:
        self._child = child
        self._job = job
        self._listener = listener
        self._mask = mask
        self._quiet_since = self._now()
        self._stopping = False
        self.outcomes: list[Outcome] = []
        self.running: dict[str, Target] = {}
        self.failing: dict[str, Outcome] = {}  # failed, and not yet torn down
        self.loading: dict[str, Target] = {}
        self.expected: float | None = None  # infinite until a runner that cannot count has ended
        self.tests_finished = 0
        self.observations: Observations | None = None
        self._used = Observations()  # said piecemeal, and void unless it is `observed` in the end
        self.errors: list[RunError] = []
        self.saw_everything = True
        self.seed: int | None = None
        self.interruption: Fault | None = None  # where the running test was stopped
        self.exit_code: int | None = None
        self.done = False
        self.timed_out_after_s: float | None = None
        self.refusal: Message | None = None

    async def follow(self, request: Message, deadline: float | None) -> None:
        try:
            await self._child.send(request)
            try:
                await self._read(lambda: self._next_deadline(deadline))
            except TimeoutError:
                overall = deadline is not None and self._now() >= deadline
                self.timed_out_after_s = self._job.timeout_s if overall else self._patience_s()
                await self._interrupt(_EXIT_GRACE_S)
            is_saving = self._job.coverage and not self._stopping
            code = await self._child.exit_code(_SAVING_GRACE_S if is_saving else _EXIT_GRACE_S)
            self.exit_code = self.exit_code if code is None else code
        except asyncio.CancelledError:
            await self._interrupt(TEARDOWN_GRACE_S)
            raise
        finally:
            self._child.kill()

    def output(self) -> str:
        return self._mask(self._child.output())

    async def _read(self, deadline: Callable[[], float | None]) -> None:
        while not self.done and (message := await self._child.receive(deadline())):
            try:
                self._take(message)
            except garbled.SYMPTOMS as error:
                self.errors = self.errors or [garbled.unreadable(error)]

    async def _interrupt(self, grace_s: float) -> None:
        """As Ctrl-C would, so that fixtures tear down."""
        self._stopping = True
        limit = self._now() + grace_s
        with suppress(TimeoutError):
            if self._child.pid is None and (first := await self._child.receive(limit)):
                self._take(first)  # a fork says who it is before anything else
            if not self.done:
                self._child.signal(signal.SIGINT)
            await self._read(lambda: limit)

    def _take(self, message: Message) -> None:
        if message["kind"] not in _NO_PROGRESS:
            self._quiet_since = self._now()
        if "test_id" in message:
            message["test_id"] = self._mask(message["test_id"])
        if "key" in message:
            message["key"] = masked_key(message["key"], self._mask)
        match message.pop("kind"):
            case "wrote":
                self._listener.wrote(message["path"])
            case "interrupted":
                self.interruption = self._masked(Fault(**message["fault"]))
            case "observed":
                self._observe(message)
            case "done":
                self.done, self.exit_code = True, message["exit_code"]
                if message.get("complete") and not (self._stopping or self.running or self.loading):
                    self.expected = self.tests_finished
            case "used":
                self._used.outside.update(message.pop("outside", ()))
                self._used.add(Observations(usage={message.pop("owner"): Usage(**message)}))
            case _ if self._stopping:
                pass  # what a test makes of being interrupted is no result
            case "started":
                self._start(Target(**message))
            case "withdrawn":
                self.running.pop(message["test_id"], None)
            case "failed" | "finished" if self._was_to_skip(message["key"]):
                pass  # a file that had failed to load before the runner was started again
            case "failed":
                outcome = self.failing[message["test_id"]] = self._outcome(message)
                self._listener.failed(outcome)
            case "finished":
                self._finish(self._outcome(message))
            case "loading":
                self.loading[message["file"]] = Target(message["test_id"], message["file"])
            case "loaded" if "file" in message:
                self.loading.pop(message["file"], None)
            case "loaded":
                self.loading.clear()
            case "error":
                said = {name: self._mask(text) for name, text in message.items()}
                self.errors.append(
                    RunError(type="crash", message=said["message"], context=said["context"])
                )
            case "collected":
                self.expected = float(message.get("count", math.inf))
            case "blind":
                self.saw_everything = False
            case "refused" | "missing":
                self.refusal = message

    def _was_to_skip(self, key: str) -> bool:
        return key in self._job.skip_tests and not is_masked(key)  # no runner knows a masked one

    def _start(self, test: Target) -> None:
        if test.test_id not in self.running:
            self._listener.started(test)
        self.running[test.test_id] = test

    def _finish(self, outcome: Outcome) -> None:
        self.tests_finished += self.expected is not None and outcome.test_id in self.running
        self.running.pop(outcome.test_id, None)
        self.failing.pop(outcome.test_id, None)
        self.outcomes.append(outcome)
        self._listener.finished(outcome)

    def _observe(self, message: Message) -> None:
        usage = dict.fromkeys(message["collected"], Usage())
        usage |= {owner: Usage(**used) for owner, used in message["usage"].items()}
        self.observations = self.observations or self._used
        self.observations.add(
            Observations(
                usage=usage,
                spawning_modules=set(message["spawning_modules"]),
                outside=set(message["outside"]),
                patterns=message["patterns"],
            )
        )
        self.seed = message.get("seed")
        for path in message["written"]:
            self._listener.wrote(path)

    def _outcome(self, message: Message) -> Outcome:
        outcome = Outcome(**message)
        outcome.name = self._mask(outcome.name)
        for fault in filter(None, (outcome.fault, outcome.hidden_fault)):
            self._masked(fault)
        return outcome

    def _masked(self, fault: Fault) -> Fault:
        fault.message = self._mask(fault.message)
        fault.stack_trace = self._mask(fault.stack_trace)
        fault.output = within_limit(self._mask(fault.output))
        for cause in fault.causes:
            cause.message = self._mask(cause.message)
            cause.subject = cause.subject and self._mask(cause.subject)
        return fault

    def _patience_s(self) -> float | None:
        if self._job.hang_limit_s and self.running:
            return max(self._job.hang_limit_s(test.key) for test in self.running.values())
        return self._job.stall_s

    def _next_deadline(self, overall: float | None) -> float | None:
        patience_s = self._patience_s()
        limits = (overall, patience_s and self._quiet_since + patience_s)
        return min(filter(None, limits), default=None)

    @staticmethod
    def _now() -> float:
        return asyncio.get_running_loop().time()
