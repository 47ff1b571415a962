"""Turns changes into pending work, durably: after this, no restart or cancelled run loses them."""

import asyncio
import time
from collections.abc import Collection

from mouse.engine.planning.selection import is_affected, prepare_selection, settling
from mouse.engine.planning.stored import StoredState, StoredSuite
from mouse.engine.workspace.environment import has_moved, note_environment, note_fingerprints
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.source_cache import unseen_edit
from mouse.model.edits import Edit
from mouse.model.jobs import Selection
from mouse.model.outcomes import WHOLE_COMMAND
from mouse.project.settings import SETTINGS_FILES

_SLICE_S = 0.01


def stored_state(workspace: Workspace) -> StoredState:
    revision = workspace.revisions.latest
    return StoredState(
        suites={
            runtime.suite.name: StoredSuite(
                when=runtime.suite.when,
                pending_at=runtime.store.pending_at,
                attempted_at=runtime.store.state.attempted_at,
                has_run_whole=runtime.ran_whole_at(revision),
            )
            for runtime in workspace.runtimes
        },
        has_other_files=bool(workspace.enqueued.differences()),
        needs_coverage=bool(workspace.settings.coverage and workspace.audited)
        and not workspace.coverage.was_tried_at(revision),
        has_problem=workspace.problem is not None,
    )


async def enqueue_changes(workspace: Workspace, *, whole: str | None = None) -> None:
    """Enqueue the files as they were last seen, and any change to a suite's environment.

    `whole` is a reason to enqueue every suite whole, without looking at the changes.
    """
    workspace.refresh()
    examined = [runtime for runtime in workspace.runtimes if _must_be_examined(runtime)]
    await asyncio.gather(*(runtime.load_environment(afresh=True) for runtime in examined))
    await prepare_to_enqueue(workspace, whole=whole)
    with workspace.transaction():
        enqueue_prepared(workspace, whole=whole, examined=examined)


async def prepare_to_enqueue(
    workspace: Workspace, *, touched: Collection[str] = (), whole: str | None = None
) -> None:
    """Does the slow part of `enqueue_prepared`, which must not wait inside its transaction."""
    old = workspace.enqueued.differences()
    await _keep_sources(workspace, list(old))
    if workspace.revisions.latest and not whole:
        await workspace.files.compare_ahead(old)
        runtimes = [runtime for runtime in workspace.runtimes if not runtime.store.pending.whole]
        await prepare_selection(workspace, runtimes, _edits(workspace, touched))


def enqueue_prepared(
    workspace: Workspace,
    *,
    touched: Collection[str] = (),
    whole: str | None = None,
    examined: Collection[SuiteRuntime] = (),
) -> None:
    """In a transaction. `touched` count as changed, although their content may be the same."""
    old, is_first = workspace.enqueued.differences(), not workspace.revisions.latest
    edits = [] if is_first or whole else _edits(workspace, touched)
    has_new_settings = not SETTINGS_FILES.isdisjoint(old)  # which may tolerate a failure
    selections: dict[SuiteRuntime, Selection] = {}
    for runtime in workspace.runtimes:
        selection = selections[runtime] = Selection(whole=whole if old else None)
        selection.add(_for_the_environment(runtime, is_examined=runtime in examined))
        if not (selection.whole or runtime.store.pending.whole):
            selection.add(settling(workspace, runtime, edits))
            selection.add(_failures_for_want_of_a_file(runtime, edits))
        if selection or has_new_settings or is_affected(workspace, runtime, edits):
            selection.add(_failing_or_pending(runtime))
    if old:
        workspace.forget(old)
    if old or is_first or any(selections.values()):
        revision = workspace.revisions.advance({} if is_first else old)
        for runtime, selection in selections.items():
            runtime.store.enqueue(selection, revision)
            runtime.invalidate_index()
    workspace.enqueued.save()


def enqueue_moved_environments(workspace: Workspace) -> bool:
    """Whether packages were installed or removed. Asks no tool."""
    if not any(has_moved(runtime.store.state) for runtime in workspace.runtimes):
        return False
    workspace.health.check()
    with workspace.transaction():
        for runtime in workspace.runtimes:
            if selection := _for_the_environment(runtime, is_examined=False):
                runtime.store.enqueue(selection, workspace.revisions.advance({}))
                runtime.invalidate_index()
    return True


def enqueue_again(
    workspace: Workspace, runtimes: list[SuiteRuntime], *, whole: str | None = None
) -> bool:
    """Whatever failed may pass now, if the machine was fixed. False if nothing is pending."""
    with workspace.transaction():
        for runtime in runtimes:
            if selection := Selection(whole=whole) or _failing_or_pending(runtime):
                runtime.store.enqueue(selection, workspace.revisions.advance({}))
            if whole:
                runtime.store.state.must_execute = True
                runtime.store.save_state()
    return any(runtime.store.pending for runtime in runtimes)


def failing_now(runtime: SuiteRuntime) -> Selection:
    """What must run again before a failure may be cleared."""
    store = runtime.store
    failing = store.failing
    selection = Selection(files={record.file: "it is failing" for record in failing})
    if any(record.key == WHOLE_COMMAND for record in failing):
        selection.whole = "its command is failing"
    elif any(record.file not in store.usage for record in failing):
        selection.whole = "a file that is not a test file failed to load"
    elif any(r.finding and not (r.finding.fails_alone or r.finding.tolerated) for r in failing):
        reason = "a failure may need the tests that it last ran with"
        if store.state.ran is None:
            selection.whole = reason
        selection.add(Selection(files=dict.fromkeys(store.state.ran or (), reason)))
    return selection


def _failing_or_pending(runtime: SuiteRuntime) -> Selection:
    selection = failing_now(runtime)
    selection.add(runtime.store.pending)
    if runtime.store.state.errors:
        selection.whole = selection.whole or "its last run ended in an error"
    return selection


def _failures_for_want_of_a_file(runtime: SuiteRuntime, edits: list[Edit]) -> Selection:
    if not any(edit.kind == "added" for edit in edits):
        return Selection()
    reason = "it is failing, perhaps for want of a file that was added"
    return Selection(files={record.file: reason for record in runtime.store.failing})


def _edits(workspace: Workspace, touched: Collection[str]) -> list[Edit]:
    old, now = workspace.enqueued.differences(), workspace.files.digests
    return workspace.files.edits_from(old) + [
        unseen_edit(path, now, now) for path in touched if path not in old
    ]


def _must_be_examined(runtime: SuiteRuntime) -> bool:
    state = runtime.store.state
    return runtime.must_examine or not state.identity or has_moved(state)


def _for_the_environment(runtime: SuiteRuntime, *, is_examined: bool) -> Selection:
    state = runtime.store.state
    if is_examined:
        selection = note_environment(state, runtime.environment, runtime.context)
        runtime.must_examine = False
        runtime.invalidate_index()
    else:
        selection = note_fingerprints(state)
        runtime.must_examine |= bool(selection)
    if selection:
        runtime.store.save_state()
        runtime.cool_down()
    return selection


async def _keep_sources(workspace: Workspace, paths: list[str]) -> None:
    """So that their next versions can be compared with them."""
    while paths:
        deadline = time.monotonic() + _SLICE_S
        with workspace.cache.batch():
            while paths and time.monotonic() < deadline:
                workspace.sources.keep(paths.pop())
        if paths:
            await asyncio.sleep(0)
