"""Runs what can be split on the cluster, if one is set, and all else on this machine."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from mouse.cluster.messages import ClusterError
from mouse.engine.executor.local import LocalExecutor
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.project.extras import how_to_install
from mouse.project.threads import in_thread
from mouse.runners.protocol import Listener

if TYPE_CHECKING:
    from mouse.engine.executor.remote import RemoteRun


class ClusterExecutor:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._local = LocalExecutor(workspace)

    async def run(self, job: Job, listener: Listener) -> RunResult:
        result = await self.spread(job, listener) if job.host else None
        return result or await self._local.run(job, listener)

    async def spread(self, job: Job, listener: Listener) -> RunResult | None:
        runtime = self._workspace.runtime_named(job.suite)
        can_be_split = runtime.kind.shards and not (runtime.kind.runs_whole or job.coverage)
        if not (self._workspace.settings.cluster and can_be_split):
            return None
        try:
            return await (await self._remote_run(runtime)).run(job, listener)
        except (ClusterError, MouseError) as error:
            warning = runtime.context.mask(
                f"{job.suite} ran here, and not on the cluster: {error}."
            )
            runtime.notes += [] if warning in runtime.notes else [warning]
            return None

    async def _remote_run(self, runtime: SuiteRuntime) -> "RemoteRun":
        is_trusted = self._workspace.trusts_the_cluster()
        if not find_spec("distributed"):
            raise MouseError("Dask is not installed", hint=how_to_install("cluster"))
        if runtime.has_steps or runtime.builds.configured:
            raise ClusterError("its tests need a build, or other steps of its command")
        if runtime.context.mask(runtime.suite.command or "") != (runtime.suite.command or ""):
            raise MouseError("its command holds a secret", hint="move that to a variable")
        remote_run = await in_thread(_import_remote_run)  # Dask takes most of a second
        return remote_run(self._workspace, runtime, self._local, is_trusted=is_trusted)


def _import_remote_run() -> type["RemoteRun"]:
    from mouse.engine.executor.remote import RemoteRun

    return RemoteRun
