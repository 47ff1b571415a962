"""The suites and the changes that the options of `mouse run` stand for."""

import asyncio
from pathlib import Path

from mouse.engine.planning.naming import HOW_TO_NAME, Naming
from mouse.engine.planning.plan import RequestedRun, RunOptions
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.languages import language_of
from mouse.impact.source_cache import unseen_edit
from mouse.model.digests import existing
from mouse.model.edits import Edit
from mouse.model.errors import MouseError
from mouse.model.sources import attributes_part, is_file
from mouse.present.phrases import listed
from mouse.project import git
from mouse.project.paths import is_under

_MAX_COMPARED_WITH_GIT = 100


def resolve(workspace: Workspace, options: RunOptions) -> RequestedRun:
    """It asks git, so call it before the event loop starts."""
    runtimes = chosen_suites(workspace, options)
    naming = Naming(workspace, runtimes, Path.cwd())

    async def paths() -> list[str]:
        suites = runtimes if options.suites else workspace.runtimes
        return [name for name in options.paths if not await naming.add_unless_a_path(name, suites)]

    edits = _edits_for(workspace, options, naming, asyncio.run(paths()) if options.paths else [])
    chosen = naming.chosen
    suites = dict.fromkeys([*(runtime.suite.name for runtime in runtimes), *chosen.tests])
    tests = {suite: chosen.of(suite) for suite in chosen.tests}
    return RequestedRun(options, list(suites), edits, tests, chosen.fall_backs)


def chosen_suites(workspace: Workspace, options: RunOptions) -> list[SuiteRuntime]:
    if options.request:
        from mouse.engine.requests import runtimes_for

        return runtimes_for(workspace, options.request)
    if workspace.problem:
        raise workspace.problem
    known = {label for b in workspace.runtimes for label in (b.suite.name, b.suite.type)}
    if unknown := sorted(set(options.suites) - known):
        raise MouseError(
            f"there is no suite {unknown[0]!r}", hint=f"name one of {listed(sorted(known), 20)}"
        )
    if options.skips_manual and not workspace.audited:  # or a CI job would pass with no test
        raise MouseError(
            "every suite is manual, so --skip-manual leaves nothing to run",
            hint="leave it out, and give --all",
        )
    if options.suites:
        return [b for b in workspace.runtimes if {b.suite.name, b.suite.type} & {*options.suites}]
    has_manual = (options.everything or options.only_failed) and not options.skips_manual
    return workspace.runtimes if has_manual else workspace.audited


def _edits_for(
    workspace: Workspace, options: RunOptions, naming: Naming, paths: list[str]
) -> list[Edit]:
    if options.everything or options.only_failed:
        return []
    if options.coverage and not (
        options.paths or options.since or git.is_repository(workspace.root)
    ):
        return []
    edits = {edit.path: edit for name in paths for edit in _named(workspace, naming, name)}
    if options.names_only_suites and not git.is_repository(workspace.root):
        return _named(workspace, naming, str(workspace.root))
    if options.since or not options.paths:
        edits |= {edit.path: edit for edit in _from_git(workspace, options.since)}
        for runtime in workspace.audited:
            edits |= {edit.path: edit for edit in _hidden_from_git(workspace, runtime)}
    return list(edits.values())


def _named(workspace: Workspace, naming: Naming, name: str) -> list[Edit]:
    root, digests, path = workspace.root, workspace.files.digests, naming.path_of(name)
    files = [file for file in digests if is_under(file, path) and is_file(file)]
    if files or (root / path).exists():
        present = dict.fromkeys(files or [path], "")
        return [unseen_edit(file, present, present) for file in present]
    is_known = path in workspace.enqueued.states or path in workspace.revisions.changes_after(0)
    if is_known or git.was_committed(root, path):
        return [unseen_edit(path, {path: ""}, {})]
    raise MouseError(f"{name} does not exist", hint=HOW_TO_NAME)


def _hidden_from_git(workspace: Workspace, runtime: SuiteRuntime) -> list[Edit]:
    """Changes to ignored inputs, folders and modes on which the suite has not yet passed."""
    store = runtime.store
    if store.state.whole_at < 0:
        return []
    revisions = [record.passed_at or 0 for record in store.failing]
    revisions.append(store.state.whole_at if store.pending else workspace.revisions.latest)
    then = workspace.enqueued.differences() | workspace.revisions.changes_after(min(revisions))
    old, new = existing(then), workspace.files.digests
    changed = workspace.files.changed_from(then)
    ignored = git.ignored_among(workspace.root, filter(is_file, changed)) if changed else set()
    ignored -= workspace.files.tree.included.committed

    def has_other_mode(path: str) -> bool:
        is_kept = path in old and path in new
        return is_kept and attributes_part(old[path]) != attributes_part(new[path])

    return [
        unseen_edit(path, old, new)
        for path in changed
        if path in ignored or not is_file(path) or has_other_mode(path)
    ]


def _from_git(workspace: Workspace, since: str | None) -> list[Edit]:
    root, digests = workspace.root, workspace.files.digests
    changes = git.changes_since(root, since) if since else git.uncommitted_changes(root)
    edits = []
    for path in workspace.files.tree.changes_among(changes):
        kind, old = changes[path], None
        if kind == "modified" and path in digests and language_of(path):
            old = (
                git.content_at(root, path, since)
                if len(changes) <= _MAX_COMPARED_WITH_GIT
                else None
            )
        if old is None:
            edits.append(
                unseen_edit(
                    path,
                    {} if kind == "added" else {path: ""},
                    {} if kind == "deleted" else {path: ""},
                )
            )
        else:
            edits.append(workspace.sources.edit_from(path, old, digests[path]))
    return edits
