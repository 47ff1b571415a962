"""Turns changes into owed work, durably: after this, no restart or cancelled run can lose them."""

from collections.abc import Collection

from mouse.engine.planning.selection import is_affected, settling
from mouse.engine.workspace.suite import Bench
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.source_cache import unseen_edit
from mouse.model.edits import Edit
from mouse.model.jobs import Selection
from mouse.model.outcomes import WHOLE_COMMAND
from mouse.model.sources import Snapshot, differences
from mouse.project.settings import SETTINGS_FILES


def booked_digests(workspace: Workspace) -> Snapshot:
    return {path: state.digest for path, state in workspace.booked.items()}


def book(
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
    ledger, files = workspace.ledger, workspace.files
    old, new = booked_digests(workspace), files.digests
    changed = differences(old, new)
    is_first = not ledger.tick
    edits: list[Edit] = []
    if not (is_first or whole):
        edits = workspace.library.edits(old, new)
        edits += [unseen_edit(path, old, new) for path in touched if path not in changed]
    has_new_settings = not SETTINGS_FILES.isdisjoint(changed)  # which may tolerate a failure
    owed: list[tuple[Bench, Selection]] = []
    for bench in workspace.benches:
        selection = Selection(whole=whole if changed else None)
        if examine or not bench.account.state.identity or bench.environment_moved():
            selection.add(bench.examine_environment())
        if not (selection.whole or bench.account.owed.whole):
            selection.add(settling(workspace, bench, edits))
            selection.add(_failures_for_want_of_a_file(bench, edits))
        if selection or has_new_settings or is_affected(workspace, bench, edits):
            selection.add(_unfinished_business(bench))
        owed.append((bench, selection))

    if changed:
        workspace.forget(changed)
        with workspace.cache.batch():
            for path in changed:
                workspace.library.keep(path)
    with ledger.atomically():
        if changed or is_first or any(selection for _, selection in owed):
            tick = ledger.advance({} if is_first else {path: old.get(path) for path in changed})
            for bench, selection in owed:
                bench.account.owe(selection, tick)
                bench.account.save_state()
                bench.learn_again()
        save_states(
            workspace, {path for path, _ in workspace.booked.items() ^ files.states.items()}
        )


def save_states(workspace: Workspace, paths: Collection[str]) -> None:
    """Book these files as they are, with nothing owed for them."""
    states = [(path, workspace.files.states.get(path)) for path in paths]
    with workspace.ledger.atomically():
        workspace.ledger.save_files(states)
    for path, state in states:
        if state:
            workspace.booked[path] = state
        else:
            workspace.booked.pop(path, None)


def owe_again(workspace: Workspace, benches: list[Bench], *, whole: str | None = None) -> bool:
    """Whatever failed may pass now: the machine can have been mended. False if nothing is owed."""
    with workspace.ledger.atomically():
        for bench in benches:
            if selection := Selection(whole=whole) or _unfinished_business(bench):
                bench.account.owe(selection, workspace.ledger.advance({}))
    return any(bench.account.owed for bench in benches)


def failing_now(bench: Bench) -> Selection:
    """What must run again before a failure may be cleared."""
    account = bench.account
    failing = account.failing
    selection = Selection(files={record.file: "it is failing" for record in failing})
    if any(record.key == WHOLE_COMMAND for record in failing):
        selection.whole = "its command is failing"
    elif any(record.file not in account.usage for record in failing):
        selection.whole = "a file that is not a test file failed to load"
    elif any(r.finding and not (r.finding.fails_alone or r.finding.tolerated) for r in failing):
        reason = "a failure may need the tests that it last ran with"
        if account.state.ran is None:
            selection.whole = reason
        selection.add(Selection(files=dict.fromkeys(account.state.ran or (), reason)))
    return selection


def _unfinished_business(bench: Bench) -> Selection:
    selection = failing_now(bench)
    selection.add(bench.account.owed)
    if bench.account.state.errors:
        selection.whole = selection.whole or "its last run ended in an error"
    return selection


def _failures_for_want_of_a_file(bench: Bench, edits: list[Edit]) -> Selection:
    if not any(edit.kind == "added" for edit in edits):
        return Selection()
    reason = "it is failing, perhaps for want of a file that was added"
    return Selection(files={record.file: reason for record in bench.account.failing})
