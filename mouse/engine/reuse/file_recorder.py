"""Records the functions that each test file executes, and keeps that up with the files."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from mouse.engine.executor.protocol import Executor
from mouse.engine.reuse.choosing import NoChoiceError
from mouse.engine.reuse.files import changes_since, usable_file_recording
from mouse.engine.reuse.followed_run import Followed, run_followed
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.file_choice import FileChoice, choose
from mouse.model.errors import MouseError
from mouse.model.file_recording import FileLog, FileRecording, RecordedFile
from mouse.model.jobs import STALL_LIMIT_S, Job
from mouse.model.outcomes import SESSION, Outcome, RunResult, Usage
from mouse.model.records import Record
from mouse.runners.protocol import Listener

_FILES_A_RUN = 40  # a save loses at most these
# A run that ended less than this before a save stopped the next may have seen the saved file.
_SAVE_NOTICED_S = 1.0


class FileRecorder:
    def __init__(
        self,
        workspace: Workspace,
        executor: Executor,
        runtime: SuiteRuntime,
        listener: Listener,
        *,
        low_priority: bool,
    ) -> None:
        self._workspace = workspace
        self._executor = executor
        self._runtime = runtime
        self._listener = listener
        self._low_priority = low_priority
        self._revision = workspace.revisions.latest
        self._stages: list[tuple[float, FileRecording]] = []  # each with when it was reached
        self._last_test_at = 0.0

    async def record(self) -> None:
        runtime = self._runtime
        if any(map(runtime.speaks, self._workspace.enqueued.differences())):
            return  # the functions would not be those of this revision
        await runtime.load_environment()
        await self._workspace.update_graph()  # which keeps the sources that edits are compared with
        session, choice = await self._still_valid()
        recording = FileRecording(
            revision=self._revision,
            environment=runtime.environment_digest,
            session=session,
            files=choice.kept,
        )
        loaders = set(choice.loaders.values())
        first = sorted(choice.reasons, key=lambda file: (file not in loaders, file))
        if batch := first[: max(_FILES_A_RUN, len(loaders))]:
            followed = await self._run(batch)
            if not choice.is_confirmed_by(followed.loads):
                recording = replace(recording, files={})
            recording = self._with(recording, batch, followed)
        self._stages.append((time.monotonic(), recording))
        while batch := sorted(runtime.index.test_files - recording.files.keys())[:_FILES_A_RUN]:
            recording = self._with(recording, batch, await self._run(batch))
            self._stages.append((time.monotonic(), recording))

    async def keep(self, *, is_finished: bool) -> None:
        runtime, limit = self._runtime, self._last_test_at - _SAVE_NOTICED_S
        if safe := [recording for at, recording in self._stages if is_finished or at < limit]:
            await runtime.recorded_files.keep(safe[-1])
        if is_finished:
            with self._workspace.transaction():
                runtime.store.state.recorded_at = self._revision
                runtime.store.save_state()

    async def _still_valid(self) -> tuple[Usage, FileChoice]:
        workspace, runtime = self._workspace, self._runtime
        try:
            old = await usable_file_recording(workspace, runtime)
            reached, edited = await changes_since(workspace, runtime, old)
        except NoChoiceError:
            return Usage(), FileChoice(reasons={}, kept={}, loaders={})
        return old.session, choose(old, reached, runtime.index.test_files, edited, ())

    async def _run(self, files: list[str]) -> Followed:
        runtime, nothing = self._runtime, Followed(RunResult(), {}, {})
        if not (files := [file for file in files if file not in self._not_worth_running]):
            return nothing
        job = Job(
            suite=runtime.suite.name,
            files=tuple(files),
            stall_s=STALL_LIMIT_S,
            stop_limits=runtime.early_limits,
            low_priority=self._low_priority,
            record="in_order",
        )
        listener = replace(self._listener, started=lambda _: self._note_a_test())
        try:
            return await run_followed(
                self._workspace, runtime, job, lambda job: self._executor.run(job, listener)
            )
        except MouseError:
            return nothing  # the next settled run will report it

    @cached_property
    def _not_worth_running(self) -> dict[str, str]:
        """The files that any edit to what they import would select anyway."""
        records = self._runtime.store.records.values()
        failed = (record.file for record in records if record.failed or record.finding)
        reasons = dict.fromkeys(self._runtime.index.spawners, "it starts a subprocess")
        return reasons | dict.fromkeys(failed, "it was failing when its suite was recorded")

    def _note_a_test(self) -> None:
        self._last_test_at = time.monotonic()

    def _with(self, old: FileRecording, files: list[str], run: Followed) -> FileRecording:
        store, usage = self._runtime.store, run.result.observations.usage
        records: dict[str, list[Record]] = defaultdict(list)
        outcomes: dict[str, list[Outcome]] = defaultdict(list)
        for record in store.records.values():
            records[record.file].append(record)
        for outcome in run.result.outcomes:
            outcomes[outcome.file].append(outcome)
        new = {}
        for file in files:
            used = usage.get(file, Usage()) | store.usage.get(file, Usage())
            log = run.logs.get(file, FileLog())
            doubt = self._not_worth_running.get(file)
            if doubt := doubt or _doubt(run.result, log, records[file], outcomes[file]):
                new[file] = RecordedFile(usage=used, doubt=self._runtime.context.mask(doubt))
            else:
                new[file] = RecordedFile(
                    usage=used | Usage(modules=set(run.loads[file])),
                    records=records[file],
                    loads=run.loads[file],
                    checks_types=log.checks_types,
                )
        session = old.session | usage.get(SESSION, Usage())
        return replace(old, session=session, files=old.files | new)


def _doubt(
    result: RunResult, log: FileLog, records: list[Record], outcomes: list[Outcome]
) -> str | None:
    """`records` are the file's results in the settled run of the same tree."""
    if not result.complete or result.errors:
        return "the run that recorded it did not finish"
    if _tallies(records) != _tallies(outcomes) or any(o.hidden_error_info for o in outcomes):
        return "its tests ended otherwise when they were recorded"
    return log.doubt or (None if log.is_followed else "its functions cannot be followed")


def _tallies(results: Iterable[Record | Outcome]) -> dict[str, tuple[int, int, int]]:
    return {each.key: (each.passed, each.failed, each.skipped) for each in results}
