"""A settled run of only the test files that executed an edited function."""

from dataclasses import replace

from mouse.engine.planning.pending import failing_now
from mouse.engine.results.suite_result import Reused
from mouse.engine.reuse.choosing import NoChoiceError
from mouse.engine.reuse.followed_run import run_followed
from mouse.engine.reuse.observed_run import Execute
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.bodies import BodyEdit, NotInBodiesError
from mouse.impact.file_choice import FileChoice, choose, reached_since
from mouse.impact.languages import language_of
from mouse.model.edits import Edit
from mouse.model.file_recording import FileRecording
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.model.records import Record
from mouse.model.sources import attributes_part, content_part
from mouse.project.digests import digest_of
from mouse.project.threads import in_thread

_MOST_EDITS_COMPARED = 50  # each takes two parses and a search of the graph


class FileReuse:
    """Test files that executed none of the edited functions."""

    functions: frozenset[str] = frozenset()

    def __init__(self, workspace: Workspace, runtime: SuiteRuntime, choice: FileChoice) -> None:
        self._workspace = workspace
        self._runtime = runtime
        self._choice = choice
        self.reasons = choice.reasons
        self.files: list[str] | None = sorted(choice.reasons)

    async def run(self, job: Job, execute: Execute) -> RunResult | None:
        """None if all the files that are due must run after all."""
        choice = self._choice
        if not choice.loaders:
            return await execute(job) if job.files or not choice.kept else RunResult(complete=True)
        job = replace(job, record="check", inspected=choice.inspected)
        followed = await run_followed(self._workspace, self._runtime, job, execute)
        return followed.result if choice.is_confirmed_by(followed.loads) else None

    def reused(self, result: RunResult, executed: list[Record]) -> Reused:
        ran = {outcome.file for outcome in result.outcomes}
        kept = {file: each for file, each in self._choice.kept.items() if file not in ran}
        return Reused(
            files={*self.reasons, *self._choice.kept},
            records=[record for each in kept.values() for record in each.records],
            usage={file: each.usage for file, each in kept.items()},
        )


async def usable_file_recording(workspace: Workspace, runtime: SuiteRuntime) -> FileRecording:
    """Raises NoChoiceError."""
    recording = await runtime.recorded_files.load()
    if recording is None:
        raise NoChoiceError("its inputs are not yet recorded; `mouse run --all --record` does that")
    is_remembered = workspace.revisions.remembers(recording.revision)
    if recording.environment != runtime.environment_digest or not is_remembered:
        raise NoChoiceError(
            "its command, packages, variables or ignored files are not those of its recording;"
            " run `mouse run --all --record` here"
        )
    return recording


async def changes_since(
    workspace: Workspace, runtime: SuiteRuntime, recording: FileRecording
) -> tuple[dict[str, str], list[str]]:
    """The test files that edits have reached, and the modules with edits only in functions.

    Raises NoChoiceError.
    """
    then = workspace.enqueued.differences() | workspace.revisions.changes_after(recording.revision)
    await workspace.files.compare_ahead(then)
    edits = workspace.files.edits_from(then)
    changes: dict[Edit, BodyEdit | str] = dict.fromkeys(edits, "")
    loaded = set[str]().union(*(each.loads for each in recording.files.values()))
    modules = [
        e for e in edits if e.kind == "modified" and e.path in loaded and language_of(e.path)
    ]
    for edit in modules:
        if len(modules) > _MOST_EDITS_COMPARED:
            changes[edit] = f"over {_MOST_EDITS_COMPARED} modules have changed"
        else:
            changes[edit] = await _compared(workspace, edit.path, then[edit.path] or "")
    await workspace.update_graph()
    selection = reached_since(recording, changes, workspace.graph(), runtime.index)
    if selection.whole:
        raise NoChoiceError(selection.whole)
    return selection.files, [e.path for e, each in changes.items() if isinstance(each, BodyEdit)]


async def choose_files(
    workspace: Workspace, runtime: SuiteRuntime, recording: FileRecording, due: set[str] | None
) -> FileChoice:
    """`due` is None for the whole suite. Raises NoChoiceError."""
    reached, edited = await changes_since(workspace, runtime, recording)
    store, failing = runtime.store, failing_now(runtime).files
    doubts = {file: each.doubt for file, each in recording.files.items() if each.doubt}
    flaky = {r.file: "it has failed on this content" for r in store.records.values() if r.finding}
    gone = dict.fromkeys(recording.files.keys() - workspace.files.digests.keys(), "it was deleted")
    known = {record.file for record in store.records.values() if record.file}
    files = (
        {*runtime.index.test_files, *known, *store.pending.files, *reached} if due is None else due
    )
    reasons = gone | flaky | reached | doubts | failing
    choice = choose(recording, reasons, {*files, *failing}, edited, store.links)
    if due is None and not choice.kept:
        raise NoChoiceError("all of its test files are affected")
    return choice


async def _compared(workspace: Workspace, path: str, old_digest: str) -> BodyEdit | str:
    old, new = workspace.cache.content(old_digest), workspace.sources.read(path)
    digest, language = workspace.files.digests.get(path, ""), language_of(path)
    assert language
    if old is None or new is None or digest_of(new) != content_part(digest):
        return f"{path} could not be compared with its recorded version"
    if attributes_part(digest) != attributes_part(old_digest):
        return f"the permissions or the target of {path} changed"
    try:
        return await in_thread(language.body_edit, path, old, new)
    except NotInBodiesError as error:
        return str(error)
