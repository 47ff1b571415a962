"""Keeps the state folder within its limits."""

from mouse.engine.workspace.workspace import Workspace
from mouse.project.threads import in_thread
from mouse.store import disposables


async def prune_history(workspace: Workspace) -> None:
    for store in (workspace.runs, workspace.history, workspace.coverage):
        store.prune()
    await in_thread(workspace.folders.prune)


async def prune_caches(workspace: Workspace) -> None:
    """Only between runs, and never beside another process's daemon."""
    tests = {runtime.suite.name: runtime.store.records for runtime in workspace.runtimes}
    workspace.cache.prune(workspace.files.digests, tests)
    await in_thread(disposables.prune_bytecode, workspace.state)
    if not workspace.problem and await in_thread(disposables.are_suites_overgrown, workspace.state):
        for runtime in workspace.runtimes:
            runtime.cool_down()
        await in_thread(disposables.empty_suites, workspace.state)
        workspace.renew_runtimes()
