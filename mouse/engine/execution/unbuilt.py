"""Whether a likely run leaves it open that the edited code builds."""

from mouse.engine.planning.selection import is_affected
from mouse.engine.results.report import SuiteRun
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.reach import affects
from mouse.model.edits import Edit
from mouse.model.units import Compiler


def may_not_build(workspace: Workspace, parts: list[SuiteRun], edits: list[Edit]) -> bool:
    """If so its pass is no answer, and whoever waits gets the settled verdict."""
    ran = {part.runtime for part in parts}
    for runtime in workspace.on_save:
        if runtime.store.state.build_status == "fail" and is_affected(workspace, runtime, edits):
            return True
        if runtime.builds.reason_to_build(edit.path for edit in edits):
            return True
        is_skipped = (
            runtime.builds_on_save
            or runtime.runner.reference().checks_types
            or (isinstance(runtime.runner, Compiler) and runtime not in ran)
        )
        if is_skipped and any(runtime.speaks(e.path) and affects(e, runtime.index) for e in edits):
            return True
    return False
