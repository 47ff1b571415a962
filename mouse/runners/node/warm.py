"""A Node runner's warm path: one long-lived process, replaced whenever it could be out of date."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, Protocol

from mouse.model.edits import ChangeKind
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.runners.node.process import ProcessSpec, write_job
from mouse.runners.node.resident import Resident, Turn, until_prepared
from mouse.runners.node.tool import Tool
from mouse.runners.process.group import Message
from mouse.runners.process.supervision import RefusedError, supervise
from mouse.runners.protocol import Changes, Listener, RunnerContext, Sources

_START_TIMEOUT_S = 120.0
_MAX_IDLE_DEATHS = 2


class ColdRunner(Protocol):
    tool: ClassVar[Tool]
    context: RunnerContext

    def is_config(self, path: str) -> bool: ...

    async def resident_spec(
        self, arguments: Callable[[], list[str]], scratch: Path
    ) -> ProcessSpec: ...

    async def run(self, job: Job, listener: Listener) -> RunResult: ...


class WarmProcess:
    def __init__(self, runner: ColdRunner, arguments: Callable[[], list[str]]) -> None:
        """`arguments` start a probe that calls `serve`."""
        self._runner = runner
        self._arguments = arguments
        self._resident: Resident | None = None
        self._changes: Changes | None = None  # since the resident was last told, or was given up
        self._touched: set[str] = set()
        self._cold_reason: str | None = None
        self._idle_deaths = 0
        self._is_testing = False  # it must then outlive any change, or clean-up would be cut short
        self._is_closing = False

    @property
    def note(self) -> str | None:
        process = f"{self._runner.tool.name} cannot be kept running"
        return (
            self._cold_reason and f"likely runs start cold, because {process}: {self._cold_reason}"
        )

    def forget(self, paths: Iterable[str]) -> None:
        """An edit that is undone leaves no difference, yet a run may have read it meanwhile."""
        if self._changes is not None:
            self._touched.update(paths)

    def is_ready(self, sources: Sources, *, exactly: bool) -> bool:
        self._discard_if_stale(sources)
        if self._cold_reason:
            return not exactly or not self._edited()
        resident = self._resident
        return resident is not None and resident.has_answered and not resident.has_grown

    async def prepare(self, sources: Sources) -> None:
        """If this is cancelled, the process goes on getting ready."""
        self._discard_if_stale(sources)
        if self._resident and self._resident.has_grown:
            self._discard()
        try:
            resident = self._resident or await self._start(sources)
        except MouseError as error:
            return self._give_up(str(error), sources)
        if resident is None:
            return None
        self._cold_reason = None
        if not resident.requests:
            await resident.ask("prepare", [])
        return await self._until_ready(sources)

    async def run(self, job: Job, sources: Sources, listener: Listener) -> RunResult:
        async def launch(job: Job) -> tuple[Turn, Message]:
            self._is_testing = False
            self._discard_if_stale(sources)
            resident = self._resident or await self._start(sources)
            if resident is None:
                raise RefusedError
            self._idle_deaths, self._is_testing = 0, True
            write_job(self._runner.context.root, job, resident.folder)
            return Turn(resident, self._take_changes(sources)), {}

        self._discard_if_stale(sources)
        await self._until_ready(sources)
        if not self._cold_reason:
            try:
                return await supervise(launch, job, listener, self._runner.context, command=None)
            except RefusedError:
                self._discard()
            finally:
                self._is_testing = False
                if self._is_closing:
                    self.close()
        return await self._runner.run(job, listener)

    def close(self) -> None:
        self._is_closing = self._is_testing
        if not self._is_closing:
            self._discard()
            self._changes = None
        self._cold_reason, self._idle_deaths = None, 0

    async def _start(self, sources: Sources) -> Resident | None:
        """None if it was closed, started by another call or reconfigured in the meantime."""
        context, changes = self._runner.context, self._track(sources)
        scratch = TemporaryDirectory(dir=context.scratch, ignore_cleanup_errors=True)
        with ExitStack() as unless_started:
            folder = Path(unless_started.enter_context(scratch))
            spec = await self._runner.resident_spec(self._arguments, folder)
            is_overtaken = self._changes is not changes
            if is_overtaken or any(map(self._runner.is_config, self._changed(sources))):
                return None
            self._resident = Resident(spec.spawn(context.root, Job()), scratch, context.root)
            unless_started.pop_all()
        self._track(sources)
        return self._resident

    def _track(self, sources: Sources) -> Changes:
        self._changes, self._touched = sources.track(), set()
        return self._changes

    def _edited(self) -> Mapping[str, ChangeKind]:
        return {} if self._changes is None else self._changes.kinds()

    def _changed(self, sources: Sources) -> dict[str, ChangeKind]:
        touched: dict[str, ChangeKind] = {
            path: "modified" if path in sources.digests else "deleted" for path in self._touched
        }
        return {**touched, **self._edited()}

    def _take_changes(self, sources: Sources) -> list[Message]:
        root, changed = os.path.realpath(self._runner.context.root), self._changed(sources)
        self._track(sources)
        return [{"path": f"{root}/{path}", "kind": changed[path]} for path in sorted(changed)]

    def _discard_if_stale(self, sources: Sources) -> None:
        if (resident := self._resident) is None or self._is_testing:
            return
        if not resident.process.is_alive():
            self._idle_deaths += not resident.has_run
            self._discard()
            if self._idle_deaths >= _MAX_IDLE_DEATHS:
                self._give_up("it keeps ending by itself", sources)
        elif resident.holds_outdated(sources.digests) or any(
            self._outdates(resident, *change) for change in self._changed(sources).items()
        ):
            self._discard()

    def _outdates(self, resident: Resident, path: str, kind: ChangeKind) -> bool:
        is_reshaped = "." in resident.held and kind != "modified"
        return is_reshaped or path in resident.held or self._runner.is_config(path)

    async def _until_ready(self, sources: Sources) -> None:
        """Until a process is ready, it has not said which files it holds."""
        resident = self._resident
        if resident is None or resident.has_answered:
            return
        if reason := await until_prepared(resident, _START_TIMEOUT_S):
            self._give_up(reason, sources)

    def _give_up(self, reason: str, sources: Sources) -> None:
        self._discard()
        self._cold_reason = self._runner.context.mask(reason)
        self._track(sources)

    def _discard(self) -> None:
        if self._resident:
            self._resident.close()
        self._resident = None
