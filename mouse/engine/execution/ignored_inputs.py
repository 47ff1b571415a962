"""Starts to track the ignored files and the folders that tests were seen to use."""

import os

from mouse.engine.execution.written_files import Outputs, changed_at
from mouse.engine.planning.pending import save_states
from mouse.engine.workspace.workspace import Workspace
from mouse.model.sources import LISTING, is_file, is_listing


def track_ignored_inputs(
    workspace: Workspace, outputs: Outputs, began_at: float
) -> tuple[list[str], list[str]]:
    """Returns the paths that are new to the snapshot, and those of them that changed in the run."""
    new = _used(workspace)
    if not new:
        return [], []
    files = workspace.files
    workspace.revisions.add_inputs(new)
    files.tree.include(new)
    states = files.look(new)
    # Looking at a folder also looks into it, and a save there must stay a save.
    found = [path for path in states if path in new or (not is_file(path) and states[path])]
    found = workspace.take_in({path: states[path] for path in found})
    save_states(workspace, found)

    def is_saved(path: str) -> bool:
        is_fresh = changed_at(workspace, path) > began_at
        return is_fresh and not (outputs.was_written(path) or outputs.is_built(path))

    return found, [
        path
        for path in found
        if not path.endswith("/")
        and any(map(is_saved, files.tree.ignored_in(path) if is_listing(path) else [path]))
    ]


def _used(workspace: Workspace) -> set[str]:
    """Those that are not yet tracked, named as `Tree.include` takes them."""
    known = [runtime.index for runtime in workspace.runtimes]
    files, inputs = workspace.files, workspace.revisions.inputs()
    opened = {path for each in known for path in (*each.readers, *each.loaders)}
    listed = {path for each in known for path in each.listers}
    new = {"" if path == "." else f"{path}/" for path in listed}
    new |= {prefix + LISTING for prefix in new}
    for path in opened - files.digests.keys() - inputs - {"."}:
        is_folder = f"{path}/" in inputs or os.path.isdir(workspace.root / path)
        new.add(f"{path}/" if is_folder else path)
    excludes = files.tree.ignore_files.excludes_path
    return {path for path in new - inputs - {""} if is_file(path) or not excludes(path)}
