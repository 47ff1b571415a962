"""Which of a run's results come from the store."""

import math
from dataclasses import replace

from mouse.engine.planning.pending import failing_now
from mouse.engine.planning.plan import SuitePlan
from mouse.engine.results.suite_result import Reused
from mouse.engine.reuse import choosing
from mouse.engine.reuse.choosing import (
    NoChoiceError,
    OutdatedRecordingError,
    choose,
    usable_recording,
)
from mouse.engine.reuse.files import FileReuse, choose_files, usable_file_recording
from mouse.engine.reuse.functions import FunctionReuse
from mouse.engine.reuse.observed_run import Execute
from mouse.engine.reuse.passes import Passes
from mouse.engine.reuse.trees import allows_reuse, known_results
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.jobs import Job, Selection
from mouse.model.outcomes import SESSION, RunResult
from mouse.model.recording import Recording
from mouse.model.records import Record
from mouse.store.recordings import TreeResults

# Following state slows tests down, so the whole suite runs in place of a long run that saves little.
_LONG_RUN_MS = 1000
_WORTHWHILE_SHARE = 0.8
_RUNNER_MS = 1  # that each test costs beside its own time


class TreeReuse:
    """Whole files, from a tree on which their inputs were the same."""

    functions: frozenset[str] = frozenset()

    def __init__(self, due: set[str], failing: set[str], known: TreeResults) -> None:
        self._due, self._known = due, known
        self._kept = (due & {*known.usage, *(r.file for r in known.records)}) - failing
        self.reasons = dict.fromkeys(due - self._kept, "no passing result of it is stored")
        self.files: list[str] | None = sorted(self.reasons)

    async def run(self, job: Job, execute: Execute) -> RunResult | None:
        return await execute(job) if job.files else RunResult(complete=True)

    def reused(self, result: RunResult, executed: list[Record]) -> Reused:
        kept = self._kept - {outcome.file for outcome in result.outcomes}
        return Reused(
            files=self._due,
            records=[r for r in self._known.records if r.file in kept or not r.file],
            usage={f: used for f, used in self._known.usage.items() if f in kept or f == SESSION},
        )


Reuse = TreeReuse | FunctionReuse | FileReuse


async def find_reuse(
    workspace: Workspace, runtime: SuiteRuntime, plan: SuitePlan, passes: Passes
) -> tuple[SuitePlan, Reuse | None]:
    """With the plan that then holds."""
    if not (plan.may_reuse and allows_reuse(workspace, runtime)):
        return plan, None
    try:
        return plan, await _reuse(workspace, runtime, plan, passes)
    except NoChoiceError as error:
        return _without_a_choice(runtime, plan, error), None


def _without_a_choice(runtime: SuiteRuntime, plan: SuitePlan, error: NoChoiceError) -> SuitePlan:
    if not (isinstance(error, OutdatedRecordingError) and plan.files):
        return plan
    warning = f"All of {runtime.suite.name} ran, because {error}."
    return replace(plan, selection=Selection(whole=str(error)), warnings=(warning,))


async def preview(
    workspace: Workspace, runtime: SuiteRuntime, plan: SuitePlan
) -> tuple[Selection, frozenset[str], str | None]:
    """The files that would run, their functions that would not, and why it falls back, if it does."""
    if not (plan.may_reuse and allows_reuse(workspace, runtime)):
        return plan.selection, frozenset(), None
    await runtime.load_environment()
    try:
        reuse = await _reuse(workspace, runtime, plan, Passes())
    except NoChoiceError as error:
        selection = _without_a_choice(runtime, plan, error).selection
        return selection, frozenset(), str(error) if runtime.kind.records else None
    if isinstance(reuse, TreeReuse):  # beside a daemon this is usual, and an empty list is no help
        return plan.selection, frozenset(), "these changes have been tested, so results are stored"
    if reuse.files is None:
        why = "most of its tests are affected, or leave state for those that are"
        return Selection(whole=why), frozenset(), why
    return Selection(files=reuse.reasons), reuse.functions, None


async def why_not_recorded(workspace: Workspace, runtime: SuiteRuntime) -> str | None:
    if not runtime.runner.isolates_files:
        return await choosing.why_not_recorded(workspace, runtime)
    recording = await runtime.recorded_files.load()
    if runtime.store.state.recorded_at != workspace.revisions.latest or recording is None:
        return "files changed meanwhile"
    doubts = [f"{file}: {each.doubt}" for file, each in recording.files.items() if each.doubt]
    return doubts[0] if doubts and len(doubts) == len(recording.files) else None


async def _reuse(
    workspace: Workspace, runtime: SuiteRuntime, plan: SuitePlan, passes: Passes
) -> Reuse:
    """Raises NoChoiceError."""
    state, failing = runtime.store.state, failing_now(runtime)
    if state.errors or state.unstarted_files or state.is_all_unstarted:
        raise NoChoiceError("its last run did not finish")
    if failing.whole or state.must_execute:
        raise NoChoiceError(failing.whole or "a run of every test was asked for")
    if known := await known_results(workspace, runtime):
        due = _due(runtime, plan, {*known.usage, *known.to_run, *(r.file for r in known.records)})
        return TreeReuse(due, set(failing.files), known)
    if runtime.runner.isolates_files:
        return await _file_reuse(workspace, runtime, plan)
    return await _function_reuse(workspace, runtime, plan, passes)


async def _file_reuse(workspace: Workspace, runtime: SuiteRuntime, plan: SuitePlan) -> FileReuse:
    """Raises NoChoiceError."""
    recording = await usable_file_recording(workspace, runtime)
    due = None if plan.files is None else set(plan.files)
    choice = await choose_files(workspace, runtime, recording, due)
    return FileReuse(workspace, runtime, choice)


async def _function_reuse(
    workspace: Workspace, runtime: SuiteRuntime, plan: SuitePlan, passes: Passes
) -> FunctionReuse:
    """Raises NoChoiceError."""
    recording = await usable_recording(workspace, runtime)
    due = _due(runtime, plan, set(recording.by_file))
    # Once tests may leave other state than is recorded, any that an edit has touched may matter.
    is_checked = runtime.store.state.unchecked_at <= recording.revision
    unknown = dict.fromkeys(due - recording.by_file.keys(), "its inputs are not yet recorded")
    await passes.bring_up_to_date(workspace, runtime, recording)
    choice = await choose(
        workspace,
        runtime,
        recording,
        due=due if is_checked and plan.files is not None else None,  # `due` lacks new files
        also=unknown | failing_now(runtime).files,
        budget_ms=_budget_ms(runtime, recording),
        passed=passes.functions,
    )
    return FunctionReuse(runtime, recording, choice, due, passes)


def _budget_ms(runtime: SuiteRuntime, recording: Recording) -> float:
    """Where following state costs little it is always done, since it lets a stopped run go on."""
    count, tests_ms = runtime.estimate(None)
    if recording.state_ms * len(recording.order) < tests_ms * (1 - _WORTHWHILE_SHARE):
        return math.inf
    return max(_LONG_RUN_MS, (tests_ms + count * _RUNNER_MS) * _WORTHWHILE_SHARE)


def _due(runtime: SuiteRuntime, plan: SuitePlan, others: set[str]) -> set[str]:
    if plan.files is not None:
        return set(plan.files)
    store = runtime.store
    recorded = {record.file for record in store.records.values()}
    return {*others, *store.usage, *store.pending.files, *recorded} - {SESSION}
