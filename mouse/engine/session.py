"""The engine as the daemon drives it: saves come in, and waves of each depth go out."""

import asyncio
import re
from collections.abc import Callable, Collection
from functools import partial

from mouse.engine.coverage.merge import Demand
from mouse.engine.execution.cold import Plan
from mouse.engine.execution.observer import Audience
from mouse.engine.execution.run import Wave, Waves
from mouse.engine.idle import Chores
from mouse.engine.planning.pending import book, booked_digests, owe_again
from mouse.engine.planning.selection import is_affected
from mouse.engine.results import status
from mouse.engine.results.archive import keep_run
from mouse.engine.workspace.suite import Bench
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
    def __init__(self, workspace: Workspace, audience: Audience) -> None:
        self.workspace = workspace
        self.waves = Waves(workspace, audience)
        self.waves.on_output = self._accept
        self.chores = Chores(workspace, self.waves)
        self._latest = workspace.runs.latest()
        self._settled = dict(booked_digests(workspace))  # the tree that the last verdict was on
        self._settling: dict[str, str] = {}  # the tree that the wave under way began on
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
        if not workspace.ledger.tick:
            workspace.rescan()
            self._settled = dict(workspace.files.digests)
        catch_up()
        workspace.configure()
        self._has_untold_problem = bool(workspace.problem)
        book(workspace, examine=True, whole=self._unusable())
        owe_again(workspace, workspace.benches)
        self._detected_in, self._detected_on = self._environment(), dict(workspace.files.digests)

    def owe_again(self, *, everything: bool) -> bool:
        """False if there is nothing to run again."""
        self.workspace.refresh()
        whole = "a full run was asked for" if everything else None
        return owe_again(self.workspace, status.audited(self.workspace), whole=whole)

    def notice(self, paths: Collection[str]) -> list[str]:
        """Take these paths in. Returns the files whose content changed."""
        changed = self.workspace.take_in(self.workspace.files.look(paths))
        self._saved_at |= dict.fromkeys(changed, self.workspace.files.generation)
        self.waves.outputs.noticed(changed)
        self.waves.outputs.unposted.difference_update(paths)
        return changed

    def has_saves_since(self, generation: int) -> bool:
        later = (path for path, saved_at in self._saved_at.items() if saved_at > generation)
        return any(map(self.waves.outputs.is_input, later))

    @property
    def changed_files(self) -> list[str]:
        return self.workspace.files.changed_since(self._settled)

    @property
    def verified(self) -> Verified:
        self.workspace.refresh()
        is_stale = self.changed_files or self._has_untold_problem
        depth = "none" if is_stale else status.booked_depth(self.workspace)
        is_likely = self._likely_ran and self._likely_for == self.workspace.files.generation
        return "likely" if depth == "none" and is_likely else depth

    @property
    def wants_likely(self) -> bool:
        changed = self.changed_files
        is_fresh = self._likely_for != self.workspace.files.generation
        return (
            not all(map(self.waves.outputs.is_suspect, changed))
            and is_fresh
            and len(changed) <= MAX_COMPARED_FILES
            and not self.workspace.problem
            and SETTINGS_FILES.isdisjoint(changed)
        )

    @property
    def has_nothing_to_run(self) -> bool:
        """Whether a settled verdict would cost no run, so that there is no reason to put it off."""
        benches, edits = status.on_save(self.workspace), self._edits()
        return not any(b.account.is_due or is_affected(self.workspace, b, edits) for b in benches)

    def environment_moved(self) -> bool:
        """If packages were installed or removed, owe what that calls for."""
        moved = any(bench.environment_moved() for bench in self.workspace.benches)
        if moved:
            self.workspace.ground.check()
            self._has_untold_problem |= bool(self.workspace.problem)  # it may be mended
            book(self.workspace)
        return moved

    async def likely(self) -> Wave | None:
        generation = self.workspace.files.generation
        benches = status.on_save(self.workspace)
        for bench in benches:
            bench.provisional = {}
        self._likely_ran = False
        wave = await self.waves.likely(benches, self._edits(), self.changed_files)
        self._likely_for, self._likely_ran = generation, wave is not None
        return wave

    async def settle(self, *, full: bool) -> Wave:
        workspace = self.workspace
        workspace.ground.check()
        if pause_s := self.waves.outputs.generated.pause_s:
            await asyncio.sleep(pause_s)
        if self.changed_files:
            await self.chores.index()  # or a branch switch would keep `mouse status` waiting
        may_start_over = True
        while True:
            self._reconfigure_if_need_be()
            benches = (status.audited if full else status.on_save)(workspace)
            async with self.waves.holding([] if workspace.problem else benches):
                self.waves.outputs.unposted.update(workspace.rescan())
                if may_start_over and self._may_have_other_suites():
                    may_start_over = False
                    continue
                snapshot, changed = dict(workspace.files.digests), self.changed_files
                has_errors = any(bench.account.state.errors for bench in benches)
                book(workspace, examine=has_errors and bool(changed), whole=self._unusable())
                plans = {} if workspace.problem else self._plans(benches, full)
                self._settling = snapshot
                wave = await self.waves.cold(plans, changed, self._demand(plans))
                break
        self._settled = self._settling
        self._saved_at = {path: self._saved_at.get(path, 0) for path in self.changed_files}
        self._likely_ran = self._has_untold_problem = False
        if plans:
            self._latest = wave.report
            keep_run(workspace, wave.report, wave.parts)
        return wave

    def tidy(self) -> None:
        workspace = self.workspace
        self.notices = []
        workspace.prune()
        workspace.sweep()

    def status(self, daemon: DaemonState, verified: Verified | None = None) -> StatusReport:
        for bench in self.workspace.benches:
            if note := bench.runner.warm and bench.runner.warm.note:
                daemon.notes.append(f"{bench.suite.name}: {note}")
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
        booked = self.workspace.booked
        # Copies, since a snapshot that `changed_since` has seen must never change.
        self._settled, self._settling = dict(self._settled), dict(self._settling)
        for snapshot in (self._settled, self._settling):
            for path in paths:
                if path in booked:
                    snapshot[path] = booked[path].digest
                else:
                    snapshot.pop(path, None)

    def _reconfigure_if_need_be(self) -> None:
        workspace = self.workspace
        # What is installed decides between runners, as between pytest and unittest.
        is_elsewhere = self._environment() != self._detected_in
        if not (workspace.problem or is_elsewhere or self._may_have_other_suites()):
            return
        before = list(workspace.benches)
        changed = workspace.files.changed_since(self._detected_on)
        workspace.configure()
        if workspace.benches != before or any(map(self._is_config, changed)):
            book(workspace, examine=True)
        # A suite that is back has missed the changes that were made while it was away.
        names = {bench.suite.name for bench in before}
        returned = [b for b in workspace.benches if before and b.suite.name not in names]
        owe_again(workspace, returned, whole="it has just been detected")
        self._detected_in, self._detected_on = self._environment(), dict(workspace.files.digests)

    def _may_have_other_suites(self) -> bool:
        old, files = self._detected_on, self.workspace.files
        return any(
            (path in old) != (path in files.digests) or self._is_config(path)
            for path in files.changed_since(old)
        )

    def _is_config(self, path: str) -> bool:
        return bool(path in SETTINGS_FILES or _NAMES_COMMANDS.search(path)) or any(
            bench.runner.is_config(path) for bench in self.workspace.benches
        )

    def _environment(self) -> dict[str, str]:
        benches = self.workspace.benches
        return stamps_of(path for bench in benches for path in bench.account.state.witnesses)

    def _unusable(self) -> str | None:
        return "files changed while the settings were at fault" if self.workspace.problem else None

    def _plans(self, benches: list[Bench], full: bool) -> dict[Bench, Plan]:
        plan = partial(Plan, in_background=True, low_priority=True)
        plans = {}
        tick, owes_coverage = self.workspace.ledger.tick, status.owes_coverage(self.workspace)
        for bench in benches:
            account = bench.account
            if full and (account.is_due or account.state.whole_at != tick or owes_coverage):
                selection = Selection(whole="a full run")
                plans[bench] = plan(selection=selection, is_audit=not account.owed)
            elif account.is_due:
                plans[bench] = plan(selection=account.owed)
        return plans

    def _demand(self, plans: dict[Bench, Plan]) -> Demand | None:
        """A wave that is as wide as a full run spares one."""
        settings = self.workspace.settings
        whole = [bench for bench, plan in plans.items() if plan.selection.whole]
        is_full = settings.coverage and whole == status.audited(self.workspace)
        return Demand(threshold=settings.coverage_threshold) if is_full else None
