"""Which of a suite's tests a change calls for, by whatever means its runner allows."""

from mouse.engine.workspace.neighbours import command_may_use
from mouse.engine.workspace.suite import Bench
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.prioritize import Aim
from mouse.impact.reach import is_felt, reach, through_subprocesses
from mouse.impact.units import aim_units, reach_units
from mouse.model.edits import Depth, Edit
from mouse.model.errors import MouseError
from mouse.model.jobs import Selection
from mouse.model.outcomes import Target
from mouse.model.sources import is_file, is_listing
from mouse.model.units import Compiler

_EDITS_AIMED_AT = 30


def settling(workspace: Workspace, bench: Bench, edits: list[Edit]) -> Selection:
    """Every test file that the edits can reach."""
    known = bench.knowledge
    if edits and (reason := bench.runs_whole) and is_affected(workspace, bench, edits):
        return Selection(whole=reason)
    felt = [edit for edit in edits if is_felt(edit, known)]
    if bench.builds_on_save and (built := [e for e in felt if not known.is_test_file(e.path)]):
        return Selection(whole=f"{built[0].path} may change what its build makes")
    if isinstance(bench.runner, Compiler):
        selection = _by_units(bench, bench.runner, felt)
    else:
        unbooked = _unbooked(workspace, edits) if felt and known.layout.isolates_files else ()
        selection = reach(edits, workspace.graph, known.after(unbooked))
    if not felt and _reach_subprocesses(edits):
        selection.add(through_subprocesses(workspace.graph, known))
    return selection


def is_affected(workspace: Workspace, bench: Bench, edits: list[Edit]) -> bool:
    """Whether `settling` may choose anything. Cheap."""
    known = bench.knowledge
    if any(is_felt(edit, known) for edit in edits):
        return True
    if (known.spawners or known.spawning_modules) and _reach_subprocesses(edits):
        return True
    paths = [edit.path for edit in edits if not is_listing(edit.path)]
    return bool(paths and bench.runs_whole) and any(
        command_may_use(bench, path, workspace.benches) for path in paths
    )


def aim(workspace: Workspace, bench: Bench, edits: list[Edit]) -> dict[Target, str]:
    """The tests likeliest to fail, each with its reason."""
    known = bench.knowledge
    if bench.builds_on_save or not bench.runner.reference().has_likely_runs:
        return {}
    # Moved lines and folders seldom break a test, so they wait for the settled run.
    felt = [
        edit
        for edit in edits
        if is_file(edit.path)
        and (edit.depth is not Depth.LAYOUT or edit.path in known.readers)
        and is_felt(edit, known)
    ][:_EDITS_AIMED_AT]
    if isinstance(bench.runner, Compiler):
        return aim_units([edit for edit in felt if bench.speaks(edit.path)], known)
    # What imports a file does not depend on its latest save, so the graph need not wait for that.
    return Aim(bench.traces, bench.account.records, lambda: workspace.unsynced_graph, known).at(
        felt
    )


def _reach_subprocesses(edits: list[Edit]) -> bool:
    """A subprocess can read prose, comments and another suite's code."""
    return not all(is_listing(edit.path) for edit in edits)


def _unbooked(workspace: Workspace, edits: list[Edit]) -> set[str]:
    """Other changes since the last booking, of which `mouse affected` makes none."""
    digests, booked = workspace.files.digests, workspace.booked
    changed = {path for path, state in booked.items() if digests.get(path) != state.digest}
    return changed - {edit.path for edit in edits}


def _by_units(bench: Bench, compiler: Compiler, felt: list[Edit]) -> Selection:
    if not felt:
        return Selection()
    try:
        return reach_units(felt, compiler.units(), bench.knowledge, bench.speaks)
    except MouseError:
        return Selection(whole="its build tool could not be asked")  # the run will say why
