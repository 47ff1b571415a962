"""A settled run of only the test functions whose recorded inputs have changed."""

from mouse.engine.results.suite_result import Reused
from mouse.engine.reuse.observed_run import Execute
from mouse.engine.reuse.rounds import run_chosen
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.impact.precise import Choice
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Usage
from mouse.model.recording import Log, Recording, file_of, function_of
from mouse.model.records import Record


class FunctionReuse:
    """Test functions whose recorded inputs are unchanged."""

    def __init__(
        self, runtime: SuiteRuntime, recording: Recording, choice: Choice, due: set[str]
    ) -> None:
        self._runtime = runtime
        self._recording = recording
        self._choice = choice
        self._due = due

    @property
    def files(self) -> list[str] | None:
        choice = self._choice
        return None if choice.everything or choice.is_too_large else sorted(choice.files)

    @property
    def reasons(self) -> dict[str, str]:
        return self._choice.files

    @property
    def functions(self) -> frozenset[str]:
        return frozenset() if self.files is None else self._choice.reused

    async def run(self, job: Job, execute: Execute) -> RunResult | None:
        """None if `files`, and all that are due, must run whole after all."""
        choice = self._choice
        if job.files is None or not choice.files.keys() >= set(job.files):
            return None  # some may be there only to be collected beside others
        gone = choice.files.keys() - set(job.files)
        existing = (self._recording.by_file.keys() | choice.files.keys()) - gone
        ran = await run_chosen(self._runtime, choice, job, execute, mode="check", existing=existing)
        return ran[0] if ran and self._is_credible(*ran) else None

    def reused(self, result: RunResult, executed: list[Record]) -> Reused:
        choice, recording, store = self._choice, self._recording, self._runtime.store
        files = self._due | choice.files.keys()
        reported = {function_of(outcome.key) for outcome in result.outcomes}
        records = [
            record
            for name, records in recording.results.items()
            if file_of(name) in files
            and not (choice.runs(name) or name in reported or file_of(name) in reported)
            for record in records
        ]
        narrowed = (files & recording.by_file.keys()) - choice.reasons.keys()
        usage = {
            file: recording.usage.get(file, Usage()) | store.usage.get(file, Usage())
            for file in narrowed
        }
        return Reused(
            files=files,
            records=records,
            usage=usage,
            has_checked_state=not choice.differences,
            has_missed_inputs=self._has_unexplained_failure(executed),
        )

    def _has_unexplained_failure(self, records: list[Record]) -> bool:
        """A test whose inputs are as they were when it passed has inputs that are not recorded."""
        failed = {function_of(record.key) for record in records if record.is_blocking}
        unexplained = failed & self._recording.results.keys()
        return not (self._choice.differences or all(map(self._choice.is_affected, unexplained)))

    def _is_credible(self, result: RunResult, log: Log) -> bool:
        """A test may fail or be skipped only because the tests before it did not run."""
        recording, whole = self._recording, self._choice.reasons
        for outcome in result.outcomes:
            function = function_of(outcome.key)
            is_no_test = "::" not in function.removeprefix("::")
            if is_no_test and (outcome.failed or function not in recording.results):
                return False  # what stops an import here may stop other files' too
            is_a_helper = not (self._choice.is_affected(function) or outcome.file in whole)
            if outcome.failed and (is_a_helper or function in recording.unsure):
                return False
        return not any(
            segment.skipped > recording.in_order[name].skipped
            for name, segment in log.segments.items()
            if name in recording.in_order and file_of(name) not in whole
        )
