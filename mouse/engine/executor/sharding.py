"""Splits a cold run between workers, by file, balanced by how long each file took last time."""

import asyncio
import heapq
from collections import defaultdict
from collections.abc import Coroutine, Iterable, Mapping
from dataclasses import replace
from functools import reduce
from typing import TypeVar

from mouse.engine.executor.protocol import Executor, Spreader
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.jobs import Job
from mouse.model.outcomes import Omission, RunResult
from mouse.runners.protocol import Listener

Result = TypeVar("Result")

IN_ONE_PROCESS = "the suite in one process"

_OVERHEAD_A_TEST_MS = 1.0
_UNKNOWN_FILE_MS = 100.0
# Less work than this does not repay a second runner's start-up.
_WORTH_A_WORKER_MS = 300.0


async def run_split(
    executor: Executor, runtime: SuiteRuntime, job: Job, listener: Listener
) -> RunResult:
    is_indivisible = (
        runtime.runs_whole
        or job.record
        or job.tests is not None
        or (job.coverage and not runtime.kind.shards_coverage)
        or _needs_one_piece(job, runtime.store.state.omissions)
    )
    if is_indivisible:
        return await executor.run(job, listener)
    result = await executor.spread(job, listener) if isinstance(executor, Spreader) else None
    if result is None:
        jobs = split(job, costs_of(runtime, job), runtime.suite.workers)
        if len(jobs) == 1:
            return await executor.run(job, listener)
        result = merged(await side_by_side([executor.run(part, listener) for part in jobs]))
        why = f"it was split between {len(jobs)} workers; set `workers = 1` to run it in one piece"
        result.omissions.append(Omission(what=IN_ONE_PROCESS, why=why))
    if _needs_one_piece(job, result.omissions):  # which no earlier run had shown
        return await executor.run(job, listener)
    return result


def costs_of(
    runtime: SuiteRuntime, job: Job, unknown_ms: float = _UNKNOWN_FILE_MS
) -> dict[str, float]:
    """The milliseconds that each of the job's files took last time."""
    costs_ms: dict[str, float] = defaultdict(float)
    for record in runtime.store.records.values():
        costs_ms[record.file] += record.duration_ms + _OVERHEAD_A_TEST_MS
    files = runtime.index.test_files if job.files is None else job.files
    return {file: costs_ms.get(file, unknown_ms) for file in files}


async def side_by_side(work: Iterable[Coroutine[None, None, Result]]) -> list[Result]:
    tasks = list(map(asyncio.create_task, work))
    await asyncio.gather(*tasks, return_exceptions=True)  # so that all tear down before any raises
    return [task.result() for task in tasks]


def merged(results: list[RunResult]) -> RunResult:
    """Of runs that went side by side."""
    for worker, result in enumerate(results):
        for outcome in result.outcomes:
            outcome.worker, outcome.seeds = worker, (result.seed, result.hash_seed)
    whole = reduce(RunResult.followed_by, results)
    whole.complete = all(result.complete for result in results)
    whole.duration_ms = max(result.duration_ms for result in results)
    whole.exit_code = 1 if any(o.failed for o in whole.outcomes) else results[0].exit_code
    return whole


def _needs_one_piece(job: Job, omissions: list[Omission]) -> bool:
    """A full run must check what no worker can, such as a coverage threshold."""
    return job.is_full and any(omission.only_below_full for omission in omissions)


def split(job: Job, costs_ms: Mapping[str, float], workers: int) -> list[Job]:
    """Each file goes, longest first, to the worker with the least to do."""
    workers = min(workers, len(costs_ms), int(sum(costs_ms.values()) / _WORTH_A_WORKER_MS))
    if workers <= 1 or job.tests is not None:
        return [job]
    loads = [(0.0, worker) for worker in range(workers)]
    shares: list[list[str]] = [[] for _ in loads]
    for file in sorted(costs_ms, key=lambda file: (-costs_ms[file], file)):
        load, worker = loads[0]
        heapq.heapreplace(loads, (load + costs_ms[file], worker))
        shares[worker].append(file)
    jobs = [replace(job, files=tuple(share), worker=n) for n, share in enumerate(shares)]
    if job.files is None:
        # The first also takes whatever the runner collects that Mouse did not know.
        others = {file for share in shares[1:] for file in share}
        jobs[0] = replace(job, skip_files=job.skip_files | others)
    return jobs
