"""What one runner process has said so far."""

import math
from collections.abc import Callable

from mouse.model.jobs import Job
from mouse.model.outcomes import ErrorInfo, Observations, Omission, Outcome, Target, Usage
from mouse.model.report import ErrorType, RunError
from mouse.runners.process import garbled
from mouse.runners.process.messages import Observed, ProbeMessage, Used
from mouse.runners.process.output import within_limit
from mouse.runners.protocol import Listener
from mouse.runners.secret_keys import is_masked, masked_key


class Progress:
    def __init__(self, job: Job, listener: Listener, mask: Callable[[str], str]) -> None:
        self._job = job
        self._listener = listener
        self._mask = mask
        self.outcomes: list[Outcome] = []
        self.running: dict[str, Target] = {}
        self.failing: dict[str, Outcome] = {}  # failed, and not yet torn down
        self.loading: dict[str, Target] = {}
        self.expected: float | None = None  # infinite until a runner that cannot count has ended
        self.tests_finished = 0
        self.observations: Observations | None = None
        self._used = Observations()  # said piecemeal, and void unless it is `observed` in the end
        self.errors: list[RunError] = []
        self.warnings: list[str] = []
        self.omissions: list[Omission] = []
        self.command_failure: str | None = None  # why it fails, whatever its tests did
        self.stopped_early = False
        self.failures_ignored = False
        self.passes_without_tests = False
        self.saw_everything = True
        self.seed: int | None = None
        self.is_interrupted = False  # by SIGINT, because a test hung or time ran out
        self.interruption: ErrorInfo | None = None  # where the running test was then
        self.is_cleaning_up = False  # it has survived that, and needs time
        self.exit_code: int | None = None  # as it said
        self.done = False
        self.has_own_errors = False  # a `Reader` keeps errors that explain its exit code
        self.refusal: str | None = None
        self.unreadable: RunError | None = None  # the first message that broke the protocol

    @property
    def has_run_all(self) -> bool:
        return self.done and self.expected is not None and self.tests_finished >= self.expected

    def stop_reporting_results(self) -> None:
        """What its tests write still matters."""
        self._listener = Listener(wrote=self._listener.wrote)

    def take(self, message: ProbeMessage) -> None:
        if not self.is_interrupted:  # what a test makes of being interrupted is no result
            self._take_result(message)
        match message["kind"]:
            case "wrote":
                self._listener.wrote(message["path"])
            case "used":
                self._use(message)
            case "observed":
                self._observe(message)
            case "interrupted":
                self.interruption = self._masked(message["error_info"])
            case "cleaning_up":
                self.is_cleaning_up = True
            case "omitted":
                what, why = self._mask(message["what"]), self._mask(message["why"])
                is_below_full = message.get("only_below_full", False)
                self.omissions.append(Omission(what=what, why=why, only_below_full=is_below_full))
            case "warning":
                self.warnings.append(self._mask(message["text"]))
            case "unreadable" if not self.unreadable:
                self.unreadable = garbled.unreadable(message["error"])
                self.unreadable.context = self._mask(self.unreadable.context)
            case "done":
                self.done, self.exit_code = True, message["exit_code"]
                self.has_own_errors = message.get("has_errors", False)
                is_busy = self.is_interrupted or self.running or self.loading
                if message.get("complete") and not is_busy:
                    self.expected = self.tests_finished

    def _take_result(self, message: ProbeMessage) -> None:
        match message["kind"]:
            case "started":
                key = masked_key(message["key"], self._mask)
                self._start(Target(self._mask(message["test_id"]), key))
            case "failed" | "finished":
                outcome = self._masked_outcome(message["outcome"])
                if self._was_to_skip(outcome.key):
                    pass  # a file that had failed to load before the runner was started again
                elif message["kind"] == "finished":
                    self._finish(outcome)
                else:
                    self.failing[outcome.test_id] = outcome
                    self._listener.failed(outcome)
            case "withdrawn":
                self.running.pop(self._mask(message["test_id"]), None)
            case "loading":
                file = message["file"]
                self.loading[file] = Target(self._mask(message["test_id"]), file)
            case "loaded" if "file" in message:
                self.loading.pop(message["file"], None)
            case "loaded":
                self.loading.clear()
            case "error":
                kind: ErrorType = "validation" if message.get("is_empty") else "crash"
                text, context = self._mask(message["message"]), self._mask(message["context"])
                self.errors.append(RunError(type=kind, message=text, context=context))
            case "command_failed":
                self.command_failure = self._mask(message["message"])
            case "stopped_early":
                self.stopped_early = True
            case "failures_ignored":
                self.failures_ignored = True
            case "passes_without_tests":
                self.passes_without_tests = True
            case "collected":
                self.expected = message.get("count", math.inf)
            case "blind":
                self.saw_everything = False
            case "refused":
                self.refusal = message["reason"]
            case "missing":
                self.refusal = ""

    def _was_to_skip(self, key: str) -> bool:
        return key in self._job.skip_tests and not is_masked(key)  # no runner knows a masked one

    def _start(self, test: Target) -> None:
        is_new = test.test_id not in self.running
        self.running[test.test_id] = test
        if is_new:
            self._listener.started(test)

    def _finish(self, outcome: Outcome) -> None:
        self.tests_finished += self.expected is not None and outcome.test_id in self.running
        self.running.pop(outcome.test_id, None)
        self.failing.pop(outcome.test_id, None)
        self.outcomes.append(outcome)
        self._listener.finished(outcome)

    def _use(self, message: Used) -> None:
        usage = Usage.model_validate(message)
        outside = message.get("outside", set())
        self._used.add(Observations(usage={message["owner"]: usage}, outside=outside))

    def _observe(self, message: Observed) -> None:
        self.observations = self.observations or self._used
        self.observations.add(
            Observations(
                usage=dict.fromkeys(message["collected"], Usage()) | message["usage"],
                spawning_modules=message["spawning_modules"],
                outside=message["outside"],
                patterns=message["patterns"],
            )
        )
        self.seed = message.get("seed")
        for path in message["written"]:
            self._listener.wrote(path)

    def _masked_outcome(self, outcome: Outcome) -> Outcome:
        names = outcome.test_id, outcome.key, outcome.name
        masked = self._mask(names[0]), masked_key(names[1], self._mask), self._mask(names[2])
        if masked != names:  # assigning to a model is slow
            outcome.test_id, outcome.key, outcome.name = masked
        for error_info in filter(None, (outcome.error_info, outcome.hidden_error_info)):
            self._masked(error_info)
        return outcome

    def _masked(self, error_info: ErrorInfo) -> ErrorInfo:
        error_info.message = self._mask(error_info.message)
        error_info.stack_trace = self._mask(error_info.stack_trace)
        error_info.diff = self._mask(error_info.diff)
        error_info.output = within_limit(self._mask(error_info.output))
        for cause in error_info.causes:
            cause.message = self._mask(cause.message)
            cause.subject = cause.subject and self._mask(cause.subject)
        return error_info
