"""When a suite takes results from other checkouts, and offers its own."""

from collections.abc import Callable, Iterable

from mouse.engine.reuse.choosing import NoChoiceError, usable_recording
from mouse.engine.reuse.trees import allows_reuse
from mouse.engine.sharing import adopting, publishing
from mouse.engine.sharing.places import Places
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.runners.protocol import Sharer


class Sharing:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._places = Places(workspace)
        self._tried: dict[str, str] = {}  # by suite, the environment in which it last looked

    async def adopt(
        self, runtimes: Iterable[SuiteRuntime], accept: Callable[[list[str]], None]
    ) -> bool:
        """For each suite that would otherwise run whole. Returns whether there was any."""
        has_looked = False
        for runtime in runtimes:
            if await self._needs_results(runtime):
                await adopting.adopt(self._workspace, self._places, runtime, accept)
                self._tried[runtime.suite.name] = runtime.environment_digest
                has_looked = True
        return has_looked

    def wants_publishing(self) -> bool:
        return bool(self._to_withdraw() or self._unpublished())

    async def publish(self) -> None:
        for runtime in self._to_withdraw():
            await publishing.withdraw(self._workspace, self._places, runtime)
        for runtime in self._unpublished():
            await publishing.publish(self._workspace, self._places, runtime)

    def _to_withdraw(self) -> list[SuiteRuntime]:
        return [each for each in self._workspace.runtimes if each.store.state.must_withdraw]

    def _unpublished(self) -> list[SuiteRuntime]:
        workspace = self._workspace
        return [each for each in workspace.runtimes if publishing.is_unpublished(workspace, each)]

    async def _needs_results(self, runtime: SuiteRuntime) -> bool:
        store = runtime.store
        if not (isinstance(runtime.runner, Sharer) and store.pending.whole):
            return False
        if store.state.must_execute or not allows_reuse(self._workspace, runtime):
            return False
        await runtime.load_environment()
        is_tried = self._tried.get(runtime.suite.name) == runtime.environment_digest
        if is_tried or runtime.identity != store.state.identity:
            return False
        try:
            await usable_recording(self._workspace, runtime)
        except NoChoiceError:
            return True
        return False
