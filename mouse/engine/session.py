"""The engine as the daemon drives it: saves come in, and runs of each depth go out."""

import asyncio
import re
from collections.abc import Callable, Collection
from functools import partial

from mouse.engine.coverage.merge import CoverageOptions
from mouse.engine.execution.cold import Plan
from mouse.engine.execution.observer import RunObserver
from mouse.engine.execution.run import CompletedRun, RunCoordinator
from mouse.engine.idle import IdleTasks
from mouse.engine.planning.pending import enqueue_again, enqueue_changes, enqueued_digests
from mouse.engine.planning.selection import is_affected
from mouse.engine.results import status
from mouse.engine.results.archive import keep_run
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.source_cache import MAX_COMPARED_FILES
from mouse.model.edits import Edit
from mouse.model.jobs import Selection
from mouse.model.report import DaemonState, StatusReport, Verified
from mouse.project.fingerprints import stamps_of
from mouse.project.settings import SETTINGS_FILES

# Beside each runner's own config, these say which suites there are and how they are run.
_NAMES_COMMANDS = re.compile(r"(^|/)(package\.json|(GNU)?[Mm]akefile)$")


class Session:
    def __init__(self, workspace: Workspace, observer: RunObserver) -> None:
        self.workspace = workspace
        self.coordinator = RunCoordinator(workspace, observer)
        self.coordinator.on_output = self._accept
        self.idle = IdleTasks(workspace, self.coordinator)
        self._latest = workspace.runs.latest()
        self._settled = dict(enqueued_digests(workspace))  # the tree that the last verdict was on
        self._settling: dict[str, str] = {}  # the tree that the run under way began on
        self._saved_at: dict[str, int] = {}
        self._likely_for = -1
        self._likely_ran = False
        self._has_untold_problem = False
        self._detected_in: dict[str, str] = {}  # the environment that the suites were found in
        self._detected_on: dict[str, str] = {}  # and the tree
        self.notices: list[str] = []  # said with every status, for a while

    def open(self, catch_up: Callable[[], None]) -> None:
        """`catch_up` brings in the saves that were made while no daemon ran."""
        workspace = self.workspace
        if not workspace.revisions.latest:
            workspace.rescan()
            self._settled = dict(workspace.files.digests)
        catch_up()
        workspace.configure()
        self._has_untold_problem = bool(workspace.problem)
        enqueue_changes(workspace, examine=True, whole=self._unusable())
        enqueue_again(workspace, workspace.runtimes)
        self._detected_in, self._detected_on = self._environment(), dict(workspace.files.digests)

    def enqueue_again(self, *, everything: bool) -> bool:
        """False if there is nothing to run again."""
        self.workspace.refresh()
        whole = "a full run was asked for" if everything else None
        return enqueue_again(self.workspace, status.audited(self.workspace), whole=whole)

    def notice(self, paths: Collection[str]) -> list[str]:
        """Take these paths in. Returns the files whose content changed."""
        changed = self.workspace.take_in(self.workspace.files.look(paths))
        self._saved_at |= dict.fromkeys(changed, self.workspace.files.generation)
        self.coordinator.outputs.noticed(changed)
        self.coordinator.outputs.unposted.difference_update(paths)
        return changed

    def has_saves_since(self, generation: int) -> bool:
        later = (path for path, saved_at in self._saved_at.items() if saved_at > generation)
        return any(map(self.coordinator.outputs.is_input, later))

    @property
    def changed_files(self) -> list[str]:
        return self.workspace.files.changed_since(self._settled)

    @property
    def verified(self) -> Verified:
        self.workspace.refresh()
        is_stale = self.changed_files or self._has_untold_problem
        depth = "none" if is_stale else status.enqueued_depth(self.workspace)
        is_likely = self._likely_ran and self._likely_for == self.workspace.files.generation
        return "likely" if depth == "none" and is_likely else depth

    @property
    def wants_likely(self) -> bool:
        changed = self.changed_files
        is_fresh = self._likely_for != self.workspace.files.generation
        return (
            not all(map(self.coordinator.outputs.is_suspect, changed))
            and is_fresh
            and len(changed) <= MAX_COMPARED_FILES
            and not self.workspace.problem
            and SETTINGS_FILES.isdisjoint(changed)
        )

    @property
    def has_nothing_to_run(self) -> bool:
        """Whether a settled verdict would cost no run, so that there is no reason to put it off."""
        runtimes, edits = status.on_save(self.workspace), self._edits()
        return not any(b.store.is_due or is_affected(self.workspace, b, edits) for b in runtimes)

    def environment_moved(self) -> bool:
        """If packages were installed or removed, owe what that calls for."""
        moved = any(runtime.environment_moved() for runtime in self.workspace.runtimes)
        if moved:
            self.workspace.health.check()
            self._has_untold_problem |= bool(self.workspace.problem)  # it may be fixed
            enqueue_changes(self.workspace)
        return moved

    async def likely(self) -> CompletedRun | None:
        generation = self.workspace.files.generation
        runtimes = status.on_save(self.workspace)
        for runtime in runtimes:
            runtime.provisional = {}
        self._likely_ran = False
        completed = await self.coordinator.likely(runtimes, self._edits(), self.changed_files)
        self._likely_for, self._likely_ran = generation, completed is not None
        return completed

    async def settle(self, *, full: bool) -> CompletedRun:
        workspace = self.workspace
        workspace.health.check()
        if pause_s := self.coordinator.outputs.generated.pause_s:
            await asyncio.sleep(pause_s)
        if self.changed_files:
            await self.idle.index()  # or a branch switch would keep `mouse status` waiting
        may_start_over = True
        while True:
            self._reconfigure_if_need_be()
            runtimes = (status.audited if full else status.on_save)(workspace)
            async with self.coordinator.holding([] if workspace.problem else runtimes):
                self.coordinator.outputs.unposted.update(workspace.rescan())
                if may_start_over and self._may_have_other_suites():
                    may_start_over = False
                    continue
                snapshot, changed = dict(workspace.files.digests), self.changed_files
                has_errors = any(runtime.store.state.errors for runtime in runtimes)
                enqueue_changes(
                    workspace, examine=has_errors and bool(changed), whole=self._unusable()
                )
                plans = {} if workspace.problem else self._plans(runtimes, full)
                self._settling = snapshot
                completed = await self.coordinator.cold(
                    plans, changed, self._coverage_options(plans)
                )
                break
        self._settled = self._settling
        self._saved_at = {path: self._saved_at.get(path, 0) for path in self.changed_files}
        self._likely_ran = self._has_untold_problem = False
        if plans:
            self._latest = completed.report
            keep_run(workspace, completed.report, completed.parts)
        return completed

    def tidy(self) -> None:
        workspace = self.workspace
        self.notices = []
        workspace.prune()
        workspace.sweep()

    def status(self, daemon: DaemonState, verified: Verified | None = None) -> StatusReport:
        for runtime in self.workspace.runtimes:
            if note := runtime.runner.warm and runtime.runner.warm.note:
                daemon.notes.append(f"{runtime.suite.name}: {note}")
        return status.status_report(
            self.workspace,
            verified or self.verified,
            latest=self._latest,
            changed_files=self.changed_files,
            daemon=daemon,
            warnings=self.notices,
        )

    def _edits(self) -> list[Edit]:
        """The latest save first."""
        edits = self.workspace.files.edits_since(self._settled)
        return sorted(edits, key=lambda edit: -self._saved_at.get(edit.path, 0))

    def _accept(self, paths: list[str]) -> None:
        """These were booked with nothing owed, so they are no change since the verdict."""
        if not paths:
            return
        enqueued = self.workspace.enqueued
        # Copies, since a snapshot that `changed_since` has seen must never change.
        self._settled, self._settling = dict(self._settled), dict(self._settling)
        for snapshot in (self._settled, self._settling):
            for path in paths:
                if path in enqueued:
                    snapshot[path] = enqueued[path].digest
                else:
                    snapshot.pop(path, None)

    def _reconfigure_if_need_be(self) -> None:
        workspace = self.workspace
        # What is installed decides between runners, as between pytest and unittest.
        is_elsewhere = self._environment() != self._detected_in
        if not (workspace.problem or is_elsewhere or self._may_have_other_suites()):
            return
        before = list(workspace.runtimes)
        changed = workspace.files.changed_since(self._detected_on)
        workspace.configure()
        if workspace.runtimes != before or any(map(self._is_config, changed)):
            enqueue_changes(workspace, examine=True)
        # A suite that is back has missed the changes that were made while it was away.
        names = {runtime.suite.name for runtime in before}
        returned = [b for b in workspace.runtimes if before and b.suite.name not in names]
        enqueue_again(workspace, returned, whole="it has just been detected")
        self._detected_in, self._detected_on = self._environment(), dict(workspace.files.digests)

    def _may_have_other_suites(self) -> bool:
        old, files = self._detected_on, self.workspace.files
        return any(
            (path in old) != (path in files.digests) or self._is_config(path)
            for path in files.changed_since(old)
        )

    def _is_config(self, path: str) -> bool:
        return bool(path in SETTINGS_FILES or _NAMES_COMMANDS.search(path)) or any(
            runtime.runner.is_config(path) for runtime in self.workspace.runtimes
        )

    def _environment(self) -> dict[str, str]:
        runtimes = self.workspace.runtimes
        return stamps_of(path for runtime in runtimes for path in runtime.store.state.fingerprints)

    def _unusable(self) -> str | None:
        return "files changed while the settings were at fault" if self.workspace.problem else None

    def _plans(self, runtimes: list[SuiteRuntime], full: bool) -> dict[SuiteRuntime, Plan]:
        plan = partial(Plan, in_background=True, low_priority=True)
        plans = {}
        revision, needs_coverage = (
            self.workspace.revisions.latest,
            status.needs_coverage(self.workspace),
        )
        for runtime in runtimes:
            store = runtime.store
            if full and (store.is_due or store.state.whole_at != revision or needs_coverage):
                selection = Selection(whole="a full run")
                plans[runtime] = plan(selection=selection, is_audit=not store.pending)
            elif store.is_due:
                plans[runtime] = plan(selection=store.pending)
        return plans

    def _coverage_options(self, plans: dict[SuiteRuntime, Plan]) -> CoverageOptions | None:
        """A run that is as wide as a full run spares one."""
        settings = self.workspace.settings
        whole = [runtime for runtime, plan in plans.items() if plan.selection.whole]
        is_full = settings.coverage and whole == status.audited(self.workspace)
        return CoverageOptions(threshold=settings.coverage_threshold) if is_full else None
