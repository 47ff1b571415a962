"""Turns changes into owed work, durably: after this, no restart or cancelled run can lose them."""

from collections.abc import Collection

from mouse.engine.planning.selection import is_affected, settling
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.source_cache import unseen_edit
from mouse.model.edits import Edit
from mouse.model.jobs import Selection
from mouse.model.outcomes import WHOLE_COMMAND
from mouse.model.sources import Snapshot, differences
from mouse.project.settings import SETTINGS_FILES


def enqueued_digests(workspace: Workspace) -> Snapshot:
    return {path: state.digest for path, state in workspace.enqueued.items()}


def enqueue_changes(
    workspace: Workspace,
    *,
    touched: Collection[str] = (),
    whole: str | None = None,
    examine: bool = False,
) -> None:
    """Book the files as they were last seen.

    `touched` count as changed although their content is the same. `whole` is a reason to owe
    every suite whole, unexamined. `examine` looks at interpreters and variables afresh.
    """
    workspace.refresh()
    revisions, files = workspace.revisions, workspace.files
    old, new = enqueued_digests(workspace), files.digests
    changed = differences(old, new)
    is_first = not revisions.latest
    edits: list[Edit] = []
    if not (is_first or whole):
        edits = workspace.sources.edits(old, new)
        edits += [unseen_edit(path, old, new) for path in touched if path not in changed]
    has_new_settings = not SETTINGS_FILES.isdisjoint(changed)  # which may tolerate a failure
    pending: list[tuple[SuiteRuntime, Selection]] = []
    for runtime in workspace.runtimes:
        selection = Selection(whole=whole if changed else None)
        if examine or not runtime.store.state.identity or runtime.environment_moved():
            selection.add(runtime.examine_environment())
        if not (selection.whole or runtime.store.pending.whole):
            selection.add(settling(workspace, runtime, edits))
            selection.add(_failures_for_want_of_a_file(runtime, edits))
        if selection or has_new_settings or is_affected(workspace, runtime, edits):
            selection.add(_unfinished_business(runtime))
        pending.append((runtime, selection))

    if changed:
        workspace.forget(changed)
        with workspace.cache.batch():
            for path in changed:
                workspace.sources.keep(path)
    with revisions.atomically():
        if changed or is_first or any(selection for _, selection in pending):
            revision = revisions.advance(
                {} if is_first else {path: old.get(path) for path in changed}
            )
            for runtime, selection in pending:
                runtime.store.enqueue(selection, revision)
                runtime.store.save_state()
                runtime.invalidate_index()
        save_states(
            workspace, {path for path, _ in workspace.enqueued.items() ^ files.states.items()}
        )


def save_states(workspace: Workspace, paths: Collection[str]) -> None:
    """Book these files as they are, with nothing owed for them."""
    states = [(path, workspace.files.states.get(path)) for path in paths]
    with workspace.revisions.atomically():
        workspace.revisions.save_files(states)
    for path, state in states:
        if state:
            workspace.enqueued[path] = state
        else:
            workspace.enqueued.pop(path, None)


def enqueue_again(
    workspace: Workspace, runtimes: list[SuiteRuntime], *, whole: str | None = None
) -> bool:
    """Whatever failed may pass now: the machine can have been fixed. False if nothing is owed."""
    with workspace.revisions.atomically():
        for runtime in runtimes:
            if selection := Selection(whole=whole) or _unfinished_business(runtime):
                runtime.store.enqueue(selection, workspace.revisions.advance({}))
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


def _unfinished_business(runtime: SuiteRuntime) -> Selection:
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
