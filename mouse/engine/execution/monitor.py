"""Surrounds whatever runs tests: it locks the suites, and finds the files that changed meanwhile."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from mouse.engine.execution.full_check import FullCheck
from mouse.engine.execution.observer import RunObserver
from mouse.engine.execution.written_files import Ending, Outputs
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.project.tree import EVERYTHING

# Every path that may have changed since it was last called.
RecentPaths = Callable[[], Awaitable[Collection[str]]]


async def without_a_watcher() -> Collection[str]:
    return EVERYTHING


@dataclass
class ChangesDuringRun:
    saves: list[str] = field(default_factory=list)  # whatever is not the tests' own output
    repeated: list[str] = field(default_factory=list)  # those that had several new versions
    has_late_saves: bool = False  # some of them were first read at the run's end


class RunMonitor:
    def __init__(
        self,
        workspace: Workspace,
        observer: RunObserver,
        recent_paths: RecentPaths,
        accept: Callable[[list[str]], None],
    ) -> None:
        """`accept` hears of files that are enqueued with no work pending, such as tests' output."""
        self._workspace = workspace
        self._observer = observer
        self._recent_paths = recent_paths
        self.accept = accept
        self.outputs = Outputs(workspace)
        self.full_check = FullCheck(workspace, self.outputs)
        self.unposted: set[str] = set()  # saves that were read here before the watcher named them

    @asynccontextmanager
    async def locked(self, runtimes: list[SuiteRuntime]) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for runtime in sorted(runtimes, key=lambda runtime: runtime.suite.name):
                on_wait = partial(self._observer.waiting_for, runtime.suite.name)
                await stack.enter_async_context(runtime.alone(on_wait))
            yield

    async def rescan(self) -> None:
        self.unposted.update(await self._workspace.rescan())

    @asynccontextmanager
    async def observed(
        self, goal: Ending = None, *, cold: Collection[SuiteRuntime] = (), is_likely: bool = False
    ) -> AsyncIterator[ChangesDuringRun]:
        """Only a run that reaches a verdict is worth a scan. For others the watcher's word will do."""
        workspace, changes = self._workspace, ChangesDuringRun()
        found: list[str] = []
        recent: set[str] = set()
        ending = None
        self.outputs.begin(cold)
        try:
            with self.full_check.any_run(is_likely=is_likely):
                yield changes
            if goal:
                recent.update(await self._recent_paths())
                found, ending = await workspace.rescan(), goal
        finally:
            try:
                if not ending:
                    recent.update(await self._recent_paths())
                    found = workspace.take_in(await workspace.files.look(recent))
            finally:
                written, changes.saves = self.outputs.end(ending)
                late = set(found).difference(written)
                self.unposted |= late
                times = self.outputs.times_noticed
                changes.repeated = [p for p in changes.saves if times(p) + (p in late) > 1]
                changes.has_late_saves = bool(late)
                self.accept(written)
