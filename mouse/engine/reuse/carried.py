"""The results that one settled run leaves in memory for the next."""

from collections.abc import Collection

from mouse.engine.planning.plan import SuitePlan
from mouse.engine.reuse.passes import Passes
from mouse.engine.reuse.stopped_runs import FinishedFiles
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace


class CarriedResults:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._passes: dict[SuiteRuntime, Passes] = {}
        self._finished: dict[SuiteRuntime, FinishedFiles] = {}

    def passes_of(self, runtime: SuiteRuntime) -> Passes:
        current = self._workspace.runtimes
        self._passes = {each: kept for each, kept in self._passes.items() if each in current}
        return self._passes.setdefault(runtime, Passes())

    async def finished_for(self, runtime: SuiteRuntime, plan: SuitePlan) -> FinishedFiles | None:
        """None for a run that must execute every test that it covers."""
        earlier, revision = self._finished.pop(runtime, None), self._workspace.revisions.latest
        state = runtime.store.state
        if not (plan.may_reuse and plan.in_background) or state.must_execute or state.errors:
            return None
        finished = FinishedFiles(runtime, revision)
        if earlier:
            finished = await earlier.brought_to(self._workspace, revision)
        self._finished[runtime] = finished
        return finished

    def note_saves(self, paths: list[str], repeated: Collection[str]) -> None:
        """Under the run that has just ended, in whatever way."""
        for finished in self._finished.values():
            finished.note_saves(paths)
        for passes in self._passes.values():
            passes.note_saves(self._workspace, paths, repeated)

    def run_stored(self) -> None:
        self._finished.clear()
