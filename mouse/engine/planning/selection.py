"""Which of a suite's tests a change calls for, by whatever means its runner allows."""

import asyncio
from collections.abc import Iterable

from mouse.engine.workspace.neighbours import command_may_use
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.prioritize import Prioritizer
from mouse.impact.reach import affects, reach, through_subprocesses
from mouse.impact.units import prioritize_units, reach_units
from mouse.model.edits import Depth, Edit
from mouse.model.jobs import Selection
from mouse.model.outcomes import Target
from mouse.model.sources import is_file, is_listing
from mouse.model.suite_index import SuiteIndex
from mouse.model.units import Compiler

_MOST_EDITS_PRIORITIZED = 30


async def prepare_selection(
    workspace: Workspace, runtimes: Iterable[SuiteRuntime], edits: list[Edit]
) -> None:
    """Asks the build tools and updates the import graph, if `settling` will need them."""
    affected = [r for r in runtimes if is_affected(workspace, r, edits) and not r.runs_whole]
    await asyncio.gather(*(runtime.load_units() for runtime in affected))
    if any(not isinstance(runtime.runner, Compiler) for runtime in affected):
        await workspace.update_graph()


def settling(
    workspace: Workspace, runtime: SuiteRuntime, edits: list[Edit], known: SuiteIndex | None = None
) -> Selection:
    """Every test file that the edits can reach. `prepare_selection` comes first."""
    known, edits = known or runtime.index, _without_unread(runtime, edits)
    if edits and (reason := runtime.runs_whole) and is_affected(workspace, runtime, edits):
        return Selection(whole=reason)
    if reason := runtime.builds.reason_to_build(edit.path for edit in edits):
        return Selection(whole=reason)
    relevant = [edit for edit in edits if affects(edit, known)]
    if runtime.builds_on_save and (
        built := [e for e in relevant if not known.is_test_file(e.path)]
    ):
        return Selection(whole=f"{built[0].path} may change what its build makes")
    if isinstance(runtime.runner, Compiler):
        selection = _by_units(runtime, relevant)
    else:
        not_enqueued = (
            _not_enqueued(workspace, edits) if relevant and known.layout.isolates_files else ()
        )
        selection = reach(edits, workspace.graph, known.after(not_enqueued))
    if not relevant and _reach_subprocesses(edits):
        selection.add(through_subprocesses(workspace.graph, known))
    return selection


def is_affected(workspace: Workspace, runtime: SuiteRuntime, edits: list[Edit]) -> bool:
    """Whether `settling` may choose anything. Cheap."""
    known, edits = runtime.index, _without_unread(runtime, edits)
    if any(affects(edit, known) for edit in edits):
        return True
    if runtime.builds.reason_to_build(edit.path for edit in edits):
        return True
    if (known.spawners or known.spawning_modules) and _reach_subprocesses(edits):
        return True
    paths = [edit.path for edit in edits if not is_listing(edit.path)]
    return bool(paths and runtime.runs_whole) and any(
        command_may_use(runtime, path, workspace.runtimes) for path in paths
    )


def prioritize(workspace: Workspace, runtime: SuiteRuntime, edits: list[Edit]) -> dict[Target, str]:
    """The tests likeliest to fail, each with its reason."""
    known = runtime.index
    if runtime.builds_on_save or not runtime.runner.reference().has_likely_runs:
        return {}
    if any(runtime.builds.is_loaded_as_built(edit.path) for edit in edits):
        return {}  # they would test the old build
    # Moved lines and folders seldom break a test, so they wait for the settled run.
    relevant = [
        edit
        for edit in edits
        if is_file(edit.path)
        and (edit.depth is not Depth.LAYOUT or edit.path in known.readers)
        and affects(edit, known)
    ][:_MOST_EDITS_PRIORITIZED]
    if isinstance(runtime.runner, Compiler):
        return prioritize_units([edit for edit in relevant if runtime.speaks(edit.path)], known)
    # What imports a file does not depend on its latest save, so the graph need not wait for that.
    return Prioritizer(
        runtime.traces,
        runtime.store.records,
        lambda: workspace.unsynced_graph,
        known,
        runtime.recent_tests,
    ).at(relevant)


def _without_unread(runtime: SuiteRuntime, edits: list[Edit]) -> list[Edit]:
    unread = () if runtime.builds_on_save else runtime.runner.reference().unread_suffixes
    return [edit for edit in edits if edit.kind != "modified" or not edit.path.endswith(unread)]


def _reach_subprocesses(edits: list[Edit]) -> bool:
    """A subprocess can read prose, comments and another suite's code."""
    return not all(is_listing(edit.path) for edit in edits)


def _not_enqueued(workspace: Workspace, edits: list[Edit]) -> set[str]:
    """Other files that differ from the enqueued ones, since `mouse affected` enqueues nothing."""
    changed = {path for path, old in workspace.enqueued.differences().items() if old}
    return changed - {edit.path for edit in edits}


def _by_units(runtime: SuiteRuntime, relevant: list[Edit]) -> Selection:
    if not relevant:
        return Selection()
    if (units := runtime.units) is None:
        return Selection(whole="its build tool could not be asked")
    return reach_units(relevant, units, runtime.index, runtime.speaks)
