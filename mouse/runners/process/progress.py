"""What one runner process has said so far."""

import math
from collections.abc import Callable

from mouse.model.jobs import Job
from mouse.model.outcomes import ErrorInfo, Observations, Omission, Outcome, Target, Usage
from mouse.model.report import ErrorType, RunError
from mouse.runners.process.group import Message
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
        self.exit_code: int | None = None
        self.done = False
        self.has_own_errors = False  # a `Reader` keeps errors that explain its exit code
        self.refusal: Message | None = None

    def take(self, message: Message) -> None:
        if "test_id" in message:
            message["test_id"] = self._mask(message["test_id"])
        if "key" in message:
            message["key"] = masked_key(message["key"], self._mask)
        match message.pop("kind"):
            case "wrote":
                self._listener.wrote(message["path"])
            case "interrupted":
                self.interruption = self._masked(ErrorInfo(**message["error_info"]))
            case "cleaning_up":
                self.is_cleaning_up = True
            case "omitted":
                said = {name: self._mask(message[name]) for name in ("what", "why")}
                self.omissions.append(Omission.model_validate(message | said))
            case "warning":
                self.warnings.append(self._mask(message["text"]))
            case "observed":
                self._observe(message)
            case "done":
                self.done, self.exit_code = True, message["exit_code"]
                self.has_own_errors = bool(message.get("has_errors"))
                if message.get("complete") and not (
                    self.is_interrupted or self.running or self.loading
                ):
                    self.expected = self.tests_finished
            case "used":
                self._used.outside.update(message.pop("outside", ()))
                self._used.add(Observations(usage={message.pop("owner"): Usage(**message)}))
            case _ if self.is_interrupted:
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
                kind: ErrorType = "validation" if said.get("is_empty") else "crash"
                self.errors.append(
                    RunError(type=kind, message=said["message"], context=said["context"])
                )
            case "command_failed":
                self.command_failure = self._mask(message["message"])
            case "stopped_early":
                self.stopped_early = True
            case "failures_ignored":
                self.failures_ignored = True
            case "passes_without_tests":
                self.passes_without_tests = True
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
        for error_info in filter(None, (outcome.error_info, outcome.hidden_error_info)):
            self._masked(error_info)
        return outcome

    def _masked(self, error_info: ErrorInfo) -> ErrorInfo:
        error_info.message = self._mask(error_info.message)
        error_info.stack_trace = self._mask(error_info.stack_trace)
        error_info.output = within_limit(self._mask(error_info.output))
        for cause in error_info.causes:
            cause.message = self._mask(cause.message)
            cause.subject = cause.subject and self._mask(cause.subject)
        return error_info
