"""One job on the cluster. A worker's result stands only where this machine would give the same."""

import asyncio
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from mouse.cluster.connection import Connection, connected
from mouse.cluster.environment import facts_of, variables_to_send
from mouse.cluster.messages import ClusterError, Finished, Project
from mouse.cluster.snapshot import SentFiles
from mouse.cluster.used_files import contents_of
from mouse.engine.executor.protocol import Executor
from mouse.engine.executor.sharding import IN_ONE_PROCESS, costs_of, merged, side_by_side, split
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.jobs import Job, job_for
from mouse.model.outcomes import SESSION, WHOLE_COMMAND, Omission, RunResult, Target, Usage
from mouse.present.phrases import counted, listed
from mouse.project.paths import folder_of, is_under
from mouse.project.threads import in_thread
from mouse.runners.protocol import Listener

_UNKNOWN_FILE_MS = 1000.0  # a suite that has a cluster is a slow one
_HOW_TO_SEND = "`cluster_files` can name it"


class RemoteRun:
    def __init__(
        self, workspace: Workspace, runtime: SuiteRuntime, local: Executor, *, is_trusted: bool
    ) -> None:
        """A cluster that only the project's files name gets nothing that is withheld."""
        settings = workspace.settings
        self._workspace = workspace
        self._runtime = runtime
        self._local = local
        self._named_files = settings.cluster_files if is_trusted else ()
        self._named_variables = settings.cluster_variables if is_trusted else ()
        self._kept_here: dict[str, str] = {}  # test files, each with what only this machine has
        self._warnings: list[str] = []

    async def run(self, job: Job, listener: Listener) -> RunResult:
        """Raises ClusterError only before any test has run."""
        workspace, began_at = self._workspace, time.monotonic()
        digests = dict(workspace.files.digests)
        files = await in_thread(SentFiles, workspace.files.tree, digests, self._named_files)
        withheld = await in_thread(files.withheld_in, self._known_usage(files))
        unsent = sorted(set[str]().union(*withheld.values()))
        project = self._project(files)
        assert workspace.settings.cluster
        async with connected(workspace.settings.cluster) as connection:
            made = await connection.prepare(project, files, unsent, only=job.host)
            if not connection.threads:
                raise ClusterError("; ".join(_refusals(connection)) or "it has no worker")
            self._kept_here = _lacking(withheld, made)
            if path := self._kept_here.get(SESSION):
                raise ClusterError(f"every test may use {path}, which is not sent; {_HOW_TO_SEND}")
            remote, local = ([job], []) if job.host else self._parts(job, files, connection)
            skips = asyncio.create_task(self._skipped_here(remote))
            try:
                results = await side_by_side(
                    [
                        self._run_part(connection, project, files, part, listener, skips)
                        for part in remote
                    ]
                    + [self._local.run(part, listener) for part in local]
                )
            finally:
                skips.cancel()
                await asyncio.wait([skips])
        result = merged(results)
        result.duration_ms = (
            result.duration_ms if job.host else (time.monotonic() - began_at) * 1000
        )
        result.warnings += self._all_warnings(connection)
        hosts = {outcome.host for outcome in result.outcomes} - {None}
        parts, workers = counted(len(results), "part"), counted(len(hosts), "worker")
        why = f"it was split into {parts}" + f", here and on {workers} of the cluster" * bool(hosts)
        result.omissions.append(Omission(what=IN_ONE_PROCESS, why=why))
        return result

    def _known_usage(self, files: SentFiles) -> dict[str, Usage]:
        usage, folder = dict(self._runtime.store.usage), self._runtime.suite.directory
        setup = {
            path
            for path in files.unsent_setup
            if is_under(path, folder) or is_under(folder, folder_of(path))
        }
        return usage | {SESSION: usage.get(SESSION, Usage()) | Usage(reads=setup)}

    def _project(self, files: SentFiles) -> Project:
        workspace, runtime = self._workspace, self._runtime
        return Project(
            name=workspace.state.name,
            root=str(workspace.root),
            lists=files.lists,
            suite=replace(runtime.suite, env={}),
            variables=variables_to_send(runtime.context.variables, self._named_variables),
            python=runtime.context.python,
            setup_command=workspace.settings.cluster_setup,
            facts=facts_of(runtime.environment, workspace.root),
        )

    def _parts(
        self, job: Job, files: SentFiles, connection: Connection
    ) -> tuple[list[Job], list[Job]]:
        """Those for the workers, and that for this machine, if there is one."""
        costs_ms = costs_of(self._runtime, job, _UNKNOWN_FILE_MS)
        self._kept_here = {f: path for f, path in self._kept_here.items() if f in costs_ms}
        sent = {
            f: ms for f, ms in costs_ms.items() if f in files.entries and f not in self._kept_here
        }
        threads = sum(connection.threads.values())
        remote = split(replace(job, files=tuple(sent)), sent, threads) if sent else []
        rest = replace(job, worker=len(remote))
        if job.files is None:  # the runner may collect a file that Mouse does not know, or ignores
            return remote, [replace(rest, skip_files=job.skip_files.union(sent))]
        others = tuple(file for file in job.files if file not in sent)
        return remote, [replace(rest, files=others)] if others or not remote else []

    async def _run_part(
        self,
        connection: Connection,
        project: Project,
        files: SentFiles,
        job: Job,
        listener: Listener,
        skips: asyncio.Task[set[str]],
    ) -> RunResult:
        finished = await connection.run(project, job, listener)
        job = replace(job, host=None)
        if finished is None:
            self._warnings.append("No worker of the cluster was left, so tests ran here.")
            return await self._local.run(job, listener)
        result, usage = finished.result, finished.result.observations.usage
        lacking = _lacking(await in_thread(files.withheld_in, usage), finished.own_files)
        if doubt := await in_thread(_doubt, finished, lacking.get(SESSION)):
            self._warnings.append(f"Tests ran again here, since on a worker {doubt}.")
            return await self._local.run(job, listener)
        if job.artifacts:
            await in_thread(_write, finished.artifacts, job.artifacts)
        self._kept_here |= lacking
        if lacking:
            result.outcomes = [each for each in result.outcomes if each.file not in lacking]
            result = result.followed_by(
                await self._local.run(replace(job, files=tuple(lacking)), listener)
            )
        # A worker may skip a test for want of a secret, a program or a service.
        skipped = [o.target for o in result.outcomes if o.host and o.skipped and not o.failed]
        agreed = await asyncio.shield(skips) if skipped else set()
        if result.complete and (doubted := [each for each in skipped if each.key not in agreed]):
            again = await self._local.run(_narrowed(job, doubted), listener)
            again.observations.usage.clear()  # it is that of only some tests
            result = result.followed_by(again)
        return result

    async def _skipped_here(self, parts: list[Job]) -> set[str]:
        """The keys of the earlier skips that still hold. They are tried while the workers run."""
        store, digests = self._runtime.store, self._workspace.files.digests
        files = {file for part in parts for file in part.files or ()}
        earlier = [
            Target(record.test_id, record.key)
            for record in store.records.values()
            if record.skipped and not record.failed and record.file in files
            if store.observed_at.get(record.file) == digests.get(record.file)
        ]
        if not earlier or parts[0].tests:
            return set()
        job = replace(_narrowed(parts[0], earlier), worker=len(parts) + 1, host=None)
        result = await self._local.run(job, Listener())
        return {o.key for o in result.outcomes if o.skipped and not (o.passed or o.failed)}

    def _all_warnings(self, connection: Connection) -> list[str]:
        warnings = [f"The cluster's {refusal}." for refusal in _refusals(connection)]
        if self._kept_here:
            path = min(self._kept_here.values())
            names = listed(sorted(self._kept_here))
            warnings.append(
                f"{names} ran here, for using {path}, which is not sent; {_HOW_TO_SEND}."
            )
        return [
            self._runtime.context.mask(each) for each in dict.fromkeys(warnings + self._warnings)
        ]


def _narrowed(job: Job, tests: list[Target]) -> Job:
    chosen = job_for(tests)
    return replace(job, files=chosen.files, tests=chosen.tests)


def _refusals(connection: Connection) -> list[str]:
    by_reason = defaultdict(list)
    for host, why in sorted(connection.dropped.items()):
        by_reason[why].append(host)
    return [
        f"{'workers' if len(hosts) > 1 else 'worker'} {listed(hosts)} could not be used: {why}"
        for why, hosts in by_reason.items()
    ]


def _lacking(withheld: dict[str, dict[str, str]], there: dict[str, str]) -> dict[str, str]:
    """The test files that use a path which a worker does not have alike, each with one."""
    return {
        file: path
        for file, contents in withheld.items()
        for path, content in reversed(contents.items())
        if there.get(path) != content
    }


def _doubt(finished: Finished, withheld: str | None) -> str | None:
    """Why none of a part's results will do."""
    result = finished.result
    if withheld:
        return f"they lacked {withheld}, which is not sent; {_HOW_TO_SEND}"
    if differing := finished.outside.items() - contents_of(finished.outside, Path("/")).items():
        return f"they loaded {min(differing)[0]}, which is not the same here"
    if error := next((each for each in result.errors if each.type != "timeout"), None):
        return f"the runner could not run ({error.message})"
    return (
        "the command failed" if any(each.key == WHOLE_COMMAND for each in result.outcomes) else None
    )


def _write(artifacts: dict[str, bytes], folder: Path) -> None:
    for name, content in artifacts.items():
        if (file := (folder / name).resolve()).is_relative_to(folder.resolve()):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
