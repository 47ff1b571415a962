"""Starts to track the ignored files and the folders that tests were seen to use."""

import os
from collections.abc import Sequence

from mouse.engine.execution.written_files import Outputs, changed_at
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.outcomes import RunResult, Usage
from mouse.model.sources import LISTING, is_file, is_listing
from mouse.model.units import Compiler


async def track_ignored_inputs(
    workspace: Workspace, outputs: Outputs, results: Sequence[RunResult], began_at: float
) -> tuple[list[str], list[str]]:
    """Returns the paths that are new to the snapshot, and those of them that changed in the run.

    `results` are those of the run that has just ended.
    """
    usage = [used for result in results for used in result.observations.usage.values()]
    usage.append(Usage(reads=_failed_files(workspace, results)))
    stored = (used for runtime in workspace.runtimes for used in runtime.store.usage.values())
    if not (new := _untracked(workspace, [*usage, *stored])):
        return [], []
    files = workspace.files
    # A nested checkout is tracked whole, so that a new test there is seen too.
    checkouts = [f"{path}/" for path in files.tree.checkouts_left_out()]
    used = tuple(each for each in checkouts if any(path.startswith(each) for path in new))
    new.update(used)
    states = await files.look(new, include=True)
    # Looking at a folder also looks into it, and a save there must stay a save.
    found = [
        path
        for path in states
        if path in new or path.startswith(used) or (not is_file(path) and states[path])
    ]
    found = workspace.take_in({path: states[path] for path in found})
    with workspace.transaction():
        workspace.revisions.add_inputs(new)
        workspace.enqueued.save(found)

    def is_saved(path: str) -> bool:
        is_fresh = changed_at(workspace, path) > began_at
        return is_fresh and not (outputs.was_written(path) or outputs.is_built(path))

    return found, [
        path
        for path in found
        if not path.endswith("/")
        and any(map(is_saved, files.tree.ignored_in(path) if is_listing(path) else [path]))
    ]


def _failed_files(workspace: Workspace, results: Sequence[RunResult]) -> set[str]:
    """One that could not be loaded was never read, and its failure lasts only if it is tracked."""
    named = {outcome.file for result in results for outcome in result.outcomes if outcome.failed}
    inside = (file for file in named if not file.startswith(("/", "../")))
    return {file for file in inside if os.path.isfile(workspace.root / file)}


def _may_use_anything(runtime: SuiteRuntime) -> bool:
    """Whether its tests or its build can use a file unobserved."""
    return runtime.starts_other_programs or isinstance(runtime.runner, Compiler)


def _untracked(workspace: Workspace, usage: list[Usage]) -> set[str]:
    """Named as `Tree.include` takes them."""
    files, inputs = workspace.files, workspace.revisions.inputs()
    opened = {path for used in usage for path in (*used.reads, *used.modules)}
    listed = {path for used in usage for path in used.listed}
    new = {"" if path == "." else f"{path}/" for path in listed}
    new |= {prefix + LISTING for prefix in new}
    if any(map(_may_use_anything, workspace.runtimes)):
        new.update(f"{clone}/" for clone in files.tree.checkouts.clones())
    for path in opened - files.digests.keys() - inputs - {"."}:
        is_folder = f"{path}/" in inputs or os.path.isdir(workspace.root / path)
        new.add(f"{path}/" if is_folder else path)
    excludes = files.tree.ignore_files.excludes_path
    return {path for path in new - inputs - {""} if is_file(path) or not excludes(path)}
