"""A settled run of only the test functions whose recorded inputs have changed."""

from dataclasses import replace

from mouse.engine.results.suite_result import Reused
from mouse.engine.reuse.observed_run import Execute, ObservedRun
from mouse.engine.reuse.passes import Passes
from mouse.engine.reuse.rounds import run_chosen
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.impact.precise import Choice
from mouse.model.jobs import Job
from mouse.model.outcomes import Outcome, RunResult, Usage
from mouse.model.recording import Log, Recording, file_of, function_of
from mouse.model.records import Record
from mouse.runners.protocol import Listener


class FunctionReuse:
    """Test functions whose recorded inputs are unchanged."""

    def __init__(
        self,
        runtime: SuiteRuntime,
        recording: Recording,
        choice: Choice,
        due: set[str],
        passes: Passes,
    ) -> None:
        self._runtime = runtime
        self._recording = recording
        self._choice = choice
        self._due = due
        self._passes = passes
        self._has_stopped_cleanly = False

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
        ran = await run_chosen(
            self._runtime,
            choice,
            job,
            execute,
            mode="check",
            existing=existing,
            on_stop=self._keep_passes,
        )
        if not (ran and self._is_credible(*ran)):
            return None
        if ran[1].segments and not _has_a_teardown_error(ran[0]):
            self._passes.add(choice, ran[1])
        return ran[0]

    def listening(self, listener: Listener) -> Listener:
        """For its runs. A failure that is in doubt is left for the run that then follows."""

        def failed(outcome: Outcome) -> None:
            if not self._is_in_doubt(outcome):
                listener.failed(outcome)

        def stopped(result: RunResult) -> None:
            self._has_stopped_cleanly = not _has_a_teardown_error(result)

        return replace(listener, failed=failed, stopped=stopped)

    def _keep_passes(self, observed: ObservedRun) -> None:
        if self._has_stopped_cleanly:
            self._passes.note_stop(self._choice, observed)

    def _is_in_doubt(self, failure: Outcome) -> bool:
        """Whether it may be only because the tests before it did not run."""
        function, choice = function_of(failure.key), self._choice
        is_a_helper = not (choice.is_affected(function) or failure.file in choice.reasons)
        return "::" in function and (is_a_helper or function in self._recording.unsure)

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
        unsafe = set(recording.adopted.unsafe if recording.adopted else ())
        return Reused(
            files=files,
            records=records,
            usage=usage,
            unshareable=sum(
                record.passed + record.failed + record.skipped
                for record in executed
                if function_of(record.key) in unsafe or record.file in unsafe
            ),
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
            if outcome.failed and self._is_in_doubt(outcome):
                return False
        return not any(
            segment.skipped > recording.in_order[name].skipped
            for name, segment in log.segments.items()
            if name in recording.in_order and file_of(name) not in whole
        )


def _has_a_teardown_error(result: RunResult) -> bool:
    """That of a shared fixture falls on one test, and may be any other's doing."""
    return any(
        each.error_info and each.failed and (each.error_info.phase == "teardown" or each.failed > 1)
        for each in result.outcomes
    )
