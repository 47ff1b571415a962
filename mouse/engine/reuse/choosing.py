"""Compares the files with a suite's recording, and chooses the test functions to run."""

import math
from collections.abc import Collection

from mouse.engine.planning.selection import prepare_selection, settling
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.languages import language_named
from mouse.impact.precise import Choice
from mouse.impact.reach import STARTS_A_SUBPROCESS, add_known_victims, affects, through_subprocesses
from mouse.impact.source_cache import unseen_edit
from mouse.model.digests import Digests
from mouse.model.edits import Edit
from mouse.model.impact import Impact
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION, Usage
from mouse.model.recording import Recording, is_a_file
from mouse.project.threads import in_thread


class NoChoiceError(Exception):
    """Tests are selected by imports. The message says why."""


class OutdatedRecordingError(NoChoiceError):
    """The whole suite runs, since by imports a leak into other tests would go unnoticed."""


async def usable_recording(workspace: Workspace, runtime: SuiteRuntime) -> Recording:
    """Raises NoChoiceError."""
    recording = await runtime.recorded.load()
    if recording is None or not (recording.has_run_in_order or recording.refusal):
        raise NoChoiceError("its inputs are not yet recorded; `mouse run --all --record` does that")
    if recording.refusal:
        raise NoChoiceError(recording.refusal)
    is_remembered = workspace.revisions.remembers(recording.revision)
    if recording.environment != runtime.environment_digest or not is_remembered:
        raise OutdatedRecordingError(
            "its command, packages, variables or ignored files are not those of its recording;"
            " run `mouse run --all --record` here"
        )
    return recording


async def why_not_recorded(workspace: Workspace, runtime: SuiteRuntime) -> str | None:
    recording = await runtime.recorded.load()
    if runtime.store.state.recorded_at != workspace.revisions.latest or recording is None:
        return "files changed meanwhile"
    return recording.refusal


async def edits_since(workspace: Workspace, recording: Recording) -> list[Edit]:
    return await _edits_from(workspace, _contents_then(workspace, recording))


def _contents_then(workspace: Workspace, recording: Recording) -> Digests:
    """Of the files that may have changed."""
    then = workspace.enqueued.differences() | workspace.revisions.changes_after(recording.revision)
    return then | recording.adopted.then if recording.adopted else then


async def _edits_from(workspace: Workspace, then: Digests) -> list[Edit]:
    await workspace.files.compare_ahead(then)
    return workspace.files.edits_from(then)


async def choose(
    workspace: Workspace,
    runtime: SuiteRuntime,
    recording: Recording,
    *,
    due: set[str] | None,
    also: dict[str, str],
    budget_ms: float = math.inf,
    passed: Collection[str] = (),
) -> Choice:
    """`also` are files to run whole. Raises NoChoiceError."""
    index = runtime.index
    then = _contents_then(workspace, recording)
    edits = await _edits_from(workspace, then)
    relevant = [edit for edit in edits if affects(edit, index) or _was_used(edit, recording)]
    old = {e.path: workspace.cache.content(then[e.path] or "") for e in relevant}
    language = language_named(runtime.kind.language)
    assert language
    impact = await in_thread(
        language.impact, relevant, recording, index, old, workspace.sources.read
    )
    for file in filter(is_a_file, impact.segments):  # other test files may import it
        edit = unseen_edit(file, {file: ""}, {file: ""})
        impact.by_imports.setdefault(edit, impact.segments[file])
    whole = await _by_imports(workspace, runtime, impact)
    if adopted := recording.adopted:
        impact.segments = adopted.doubts | impact.segments
        passed = {*passed, *(() if edits else adopted.stable_spawners)}
    if edits:
        whole |= _unobserved(workspace, runtime, {edit.path for edit in edits})
    history = await runtime.recorded.history(recording)
    choice = await in_thread(Choice, history, impact, whole, also, due, budget_ms, passed)
    if choice.everything:
        raise NoChoiceError(choice.everything)
    return choice


def _was_used(edit: Edit, recording: Recording) -> bool:
    """Later runs may have seen tests use other files than they did on the recording's tree."""
    return any(edit.path in used.reads for used in recording.usage.values())


async def _by_imports(
    workspace: Workspace, runtime: SuiteRuntime, impact: Impact
) -> dict[str, str]:
    await prepare_selection(workspace, [runtime], list(impact.by_imports))
    files: dict[str, str] = {}
    for edit, why in impact.by_imports.items():
        selection = settling(workspace, runtime, [edit])
        if selection.whole:
            raise NoChoiceError(why if why in selection.whole else f"{why}; {selection.whole}")
        # No child process imports a test file, and the recording says which tests start one.
        ignored = STARTS_A_SUBPROCESS if runtime.index.is_named_as_test(edit.path) else None
        files |= {f: f"{why}; {r}" for f, r in selection.files.items() if r != ignored}
    return files


def _unobserved(workspace: Workspace, runtime: SuiteRuntime, changed: set[str]) -> dict[str, str]:
    """The test files that an edit can reach in ways that no recording shows."""
    index = runtime.index
    if index.usage.get(SESSION, Usage()).spawns:
        raise NoChoiceError("a subprocess is started before the tests, and may use any file")
    selection = Selection()
    if index.spawning_modules:
        selection = through_subprocesses(workspace.graph, index)
    add_known_victims(selection, changed, index)
    return selection.files
