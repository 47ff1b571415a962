"""Results from trees that were tested before, as after an undo or a switch of branches."""

from collections.abc import Iterator
from dataclasses import replace

from mouse.engine.planning.pending import failing_now
from mouse.engine.planning.selection import is_affected, prepare_selection, settling
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.reach import affects
from mouse.model.digests import Digests
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION
from mouse.model.units import Compiler
from mouse.store.recordings import TreeResults

_MOST_DIFFERENCES = 20  # between a tree and one that is worth comparing it with


def allows_reuse(workspace: Workspace, runtime: SuiteRuntime) -> bool:
    """A command's other steps make files, which a stored result would leave out of date."""
    return workspace.settings.selection == "precise" and not runtime.has_steps


async def known_results(workspace: Workspace, runtime: SuiteRuntime) -> TreeResults | None:
    """Of the test files whose inputs are as they were on the nearest tested tree."""
    trees = dict(_differences(workspace, runtime))
    revision = min(trees, key=lambda each: len(trees[each]), default=None)
    if revision is None or len(trees[revision]) > _MOST_DIFFERENCES:
        return None
    await workspace.files.compare_ahead(trees[revision])
    edits = workspace.files.edits_from(trees[revision])
    is_compiled, outdated = isinstance(runtime.runner, Compiler), Selection()
    if is_affected(workspace, runtime, edits):
        # Only a build tool's graph is exact enough to speak of a tree whose tests used other files.
        if not is_compiled:
            return None
        await prepare_selection(workspace, [runtime], edits)
        outdated = settling(workspace, runtime, edits)
    recordings = runtime.store.recordings
    if outdated.whole or revision not in recordings.trees(runtime.environment_digest):
        return None
    records, usage, to_run = recordings.results_at(revision)
    then = replace(runtime.index, usage=usage, test_files=usage.keys() - {SESSION})
    if not is_compiled and any(affects(edit, then) for edit in edits):
        return None
    changed = {*outdated.files, *(then.spawners if edits else ())}
    for edit in edits:
        listers = then.listers_of(edit.path) if edit.kind != "modified" else ()
        changed.update(then.readers.get(edit.path, ()), listers)
    if SESSION in changed:
        return None
    return TreeResults(
        [record for record in records if record.file not in changed],
        {file: used for file, used in usage.items() if file not in changed},
        [*to_run, *changed],
    )


def note_tree(workspace: Workspace, runtime: SuiteRuntime, revision: int | None) -> None:
    """After a run, which evicts the same tree's results. `revision` is None if files changed in it."""
    store, recordings = runtime.store, runtime.store.recordings
    if runtime.identity != store.state.identity:
        return  # it ran beside a daemon, in another environment
    same = [each for each, changed in _differences(workspace, runtime) if not changed]
    recordings.forget_trees(None if revision is None and store.failing else same)
    state, failing = store.state, failing_now(runtime)
    is_unfinished = store.pending or state.unstarted_files or state.is_all_unstarted
    if is_unfinished or state.errors or failing.whole or state.whole_at < 0:
        return
    if revision == workspace.revisions.latest and allows_reuse(workspace, runtime):
        doubtful = {*failing.files, *(r.file for r in store.records.values() if r.finding)}
        results = TreeResults(
            [record for record in store.records.values() if record.file not in doubtful],
            {file: used for file, used in store.usage.items() if file not in doubtful - {SESSION}},
            sorted(doubtful),
        )
        recordings.keep_tree(workspace.revisions.latest, runtime.environment_digest, results)


def _differences(workspace: Workspace, runtime: SuiteRuntime) -> Iterator[tuple[int, Digests]]:
    """Each tested tree, with what the files that now differ held in it."""
    revisions, later, now = workspace.revisions, None, workspace.files.digests
    then = workspace.enqueued.differences()
    for revision in runtime.store.recordings.trees(runtime.environment_digest):
        if not revisions.remembers(revision):
            return
        then |= revisions.changes_after(revision, through=later)
        then = {p: digest for p, digest in then.items() if digest != now.get(p)}
        later = revision
        yield revision, dict(then)
