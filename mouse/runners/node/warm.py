"""A Node runner's warm path: one long-lived process, replaced whenever it could be out of date."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from mouse.model.edits import ChangeKind
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.model.sources import Snapshot, differences
from mouse.runners.node.resident import Resident, Turn, until_prepared
from mouse.runners.process.group import Message
from mouse.runners.process.supervision import RefusedError, supervise
from mouse.runners.protocol import Listener, Sources

if TYPE_CHECKING:
    from mouse.runners.node.runner import NodeRunner

_START_PATIENCE_S = 120.0
_MAX_IDLE_DEATHS = 2


class WarmProcess:
    def __init__(self, runner: "NodeRunner", arguments: Callable[[Path], list[str]]) -> None:
        """`arguments` start a probe that calls `serve`; they are given its scratch folder."""
        self._runner = runner
        self._arguments = arguments
        self._resident: Resident | None = None
        self._digests: Snapshot = {}  # as the resident was last told, or as the hazard was met
        self._touched: set[str] = set()
        self._hazard: str | None = None
        self._idle_deaths = 0
        self._is_testing = False  # it must then outlive any change, or clean-up would be cut short
        self._is_closing = False

    @property
    def note(self) -> str | None:
        process = f"{self._runner.tool.name} cannot be kept running"
        return self._hazard and f"likely runs run cold, because {process}: {self._hazard}"

    def forget(self, paths: Iterable[str]) -> None:
        """An edit that is undone leaves no difference, yet a run may have read it meanwhile."""
        if self._resident:
            self._touched.update(paths)

    def is_ready(self, sources: Sources, *, exactly: bool) -> bool:
        self._retire_if_unfit(sources)
        if self._hazard:
            return not exactly or self._digests == sources.digests
        resident = self._resident
        return resident is not None and resident.has_answered and not resident.has_grown

    async def prepare(self, sources: Sources) -> None:
        """If this is cancelled, the process goes on getting ready."""
        self._retire_if_unfit(sources)
        if self._resident and self._resident.has_grown:
            self._retire()
        try:
            resident = self._resident or self._start(sources)
        except MouseError as error:
            return self._give_up(str(error), sources)
        self._hazard = None
        if not resident.requests:
            await resident.ask("prepare", [])
        return await self._hear_out(sources)

    async def run(self, job: Job, sources: Sources, listener: Listener) -> RunResult:
        async def launch(job: Job) -> tuple[Turn, Message]:
            self._is_testing = False
            self._retire_if_unfit(sources)
            resident = self._resident or self._start(sources)
            self._idle_deaths, self._is_testing = 0, True
            self._runner.post(job, resident.folder)
            return Turn(resident, self._news(sources)), {}

        self._retire_if_unfit(sources)
        await self._hear_out(sources)
        if not self._hazard:
            try:
                return await supervise(launch, job, listener, self._runner.context, command=None)
            except RefusedError:
                self._retire()
            finally:
                self._is_testing = False
                if self._is_closing:
                    self.close()
        return await self._runner.run(job, listener)

    def close(self) -> None:
        self._is_closing = self._is_testing
        if not self._is_closing:
            self._retire()
        self._hazard, self._idle_deaths = None, 0

    def _start(self, sources: Sources) -> Resident:
        scratch = self._runner.new_scratch()
        folder = Path(scratch.name)
        try:
            process = self._runner.spawn(self._arguments(folder), Job(), folder)
        except MouseError:
            scratch.cleanup()
            raise
        self._resident = Resident(process, scratch, self._runner.context.root)
        self._digests, self._touched = dict(sources.digests), set()
        return self._resident

    def _changed(self, sources: Sources) -> list[str]:
        return sorted({*differences(self._digests, sources.digests), *self._touched})

    def _news(self, sources: Sources) -> list[Message]:
        """What has changed since this was last asked."""
        root = os.path.realpath(self._runner.context.root)
        news = [
            {"path": f"{root}/{path}", "kind": _kind(path, self._digests, sources.digests)}
            for path in self._changed(sources)
        ]
        self._digests, self._touched = dict(sources.digests), set()
        return news

    def _retire_if_unfit(self, sources: Sources) -> None:
        if (resident := self._resident) is None or self._is_testing:
            return
        changed = self._changed(sources)
        if not resident.process.is_alive():
            self._idle_deaths += not resident.has_run
            self._retire()
            if self._idle_deaths >= _MAX_IDLE_DEATHS:
                self._give_up("it keeps ending by itself", sources)
        elif resident.holds_outdated(sources.digests) or any(
            self._outdates(resident, path, sources) for path in changed
        ):
            self._retire()

    def _outdates(self, resident: Resident, path: str, sources: Sources) -> bool:
        is_reshaped = (
            "." in resident.held and _kind(path, self._digests, sources.digests) != "modified"
        )
        return is_reshaped or path in resident.held or self._runner.is_config(path)

    async def _hear_out(self, sources: Sources) -> None:
        """Until a process is ready, it has not said which files it holds."""
        resident = self._resident
        if resident is None or resident.has_answered:
            return
        if hazard := await until_prepared(resident, _START_PATIENCE_S):
            self._give_up(hazard, sources)

    def _give_up(self, hazard: str, sources: Sources) -> None:
        self._retire()
        self._hazard, self._digests = self._runner.context.mask(hazard), dict(sources.digests)

    def _retire(self) -> None:
        if self._resident:
            self._resident.close()
        self._resident = None


def _kind(path: str, before: Snapshot, now: Snapshot) -> ChangeKind:
    return "deleted" if path not in now else "modified" if path in before else "added"
