"""The suites and tests of a cold run: what is due, for the daemon, or what `mouse run` names."""

from functools import partial
from typing import Protocol

from mouse.engine.planning.pending import enqueue_again, enqueue_changes, stored_state
from mouse.engine.planning.plan import CoverageOptions, SuitePlan
from mouse.engine.workspace.detection import SuiteDetector
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.jobs import Selection

Plans = dict[SuiteRuntime, SuitePlan]


class Scope(Protocol):
    """Its methods are called in this order."""

    async def suites_to_lock(self) -> list[SuiteRuntime]: ...

    def may_have_other_suites(self) -> bool:
        """Whether files have changed that say which suites there are."""

    async def enqueue(self) -> None:
        """Once the suites are locked and the files have been read."""

    def suites_that_may_reuse(self) -> list[SuiteRuntime]:
        """Those for which a stored result will do."""

    async def prepare(self) -> None:
        """The slow part of `plans`."""

    def plans(self) -> Plans: ...

    def changed_files(self, since_verdict: list[str]) -> list[str]: ...

    def coverage(self, plans: Plans) -> CoverageOptions | None: ...


class DueScope:
    """All pending work, or with `full` every suite whose whole run is not current."""

    def __init__(self, workspace: Workspace, detector: SuiteDetector, *, full: bool) -> None:
        self._workspace = workspace
        self._detector = detector
        self._full = full

    async def suites_to_lock(self) -> list[SuiteRuntime]:
        workspace = self._workspace
        if self._detector.is_due():
            names = {runtime.suite.name for runtime in workspace.runtimes}
            await self._detector.detect()
            # A suite that is back has missed the changes that were made while it was away.
            returned = [r for r in workspace.runtimes if names and r.suite.name not in names]
            enqueue_again(workspace, returned, whole="it has just been detected")
        return self._runtimes()

    def may_have_other_suites(self) -> bool:
        return self._detector.have_files_changed()

    async def enqueue(self) -> None:
        workspace = self._workspace
        has_errors = any(runtime.store.state.errors for runtime in self._runtimes())
        if has_errors and workspace.enqueued.differences():
            for runtime in workspace.runtimes:
                runtime.must_examine = True
        unusable = "files changed while the settings were invalid" if workspace.problem else None
        await enqueue_changes(workspace, whole=unusable)
        self._detector.note_environment()

    def suites_that_may_reuse(self) -> list[SuiteRuntime]:
        return [] if self._full else [each for each in self._runtimes() if each.store.is_due]

    async def prepare(self) -> None:
        """Enqueueing has chosen the files."""

    def plans(self) -> Plans:
        plan = partial(SuitePlan, in_background=True, low_priority=True)
        revision = self._workspace.revisions.latest
        needs_coverage = stored_state(self._workspace).needs_coverage
        plans = {}
        for runtime in self._runtimes():
            store = runtime.store
            if self._full and (store.is_due or store.state.whole_at != revision or needs_coverage):
                selection = Selection(whole="a full run")
                plans[runtime] = plan(selection=selection, is_audit=not store.pending)
            elif store.is_due:
                plans[runtime] = plan(selection=store.pending, may_reuse=True)
        return plans

    def changed_files(self, since_verdict: list[str]) -> list[str]:
        return since_verdict

    def coverage(self, plans: Plans) -> CoverageOptions | None:
        """A run that is as wide as a full run measures it, which avoids another."""
        settings = self._workspace.settings
        whole = [runtime for runtime, plan in plans.items() if plan.selection.whole]
        is_full = settings.coverage and whole == self._workspace.audited
        return CoverageOptions(threshold=settings.coverage_threshold) if is_full else None

    def _runtimes(self) -> list[SuiteRuntime]:
        workspace = self._workspace
        return [] if workspace.problem else workspace.audited if self._full else workspace.on_save
