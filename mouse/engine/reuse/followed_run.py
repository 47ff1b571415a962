"""Runs a job of isolated test files while the probe describes their modules."""

from dataclasses import replace
from typing import NamedTuple

from mouse.engine.reuse.observed_run import Execute
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.loads import Loads, loads_in
from mouse.model.file_recording import FileLog
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.project.threads import in_thread
from mouse.runners.executed_log import read_logs
from mouse.runners.scratch import temporary_folder


class Followed(NamedTuple):
    result: RunResult
    logs: dict[str, FileLog]
    loads: dict[str, Loads]


async def run_followed(
    workspace: Workspace, runtime: SuiteRuntime, job: Job, execute: Execute
) -> Followed:
    async with temporary_folder(runtime.context.scratch) as folder:
        result = await execute(replace(job, record_to=folder))
        logs = await in_thread(read_logs, folder)
    # A file that did not load may name modules that an earlier one left in its process.
    broken = {o.file for o in result.outcomes if o.error_info and o.error_info.phase == "collect"}
    logs = {file: log for file, log in logs.items() if file not in broken}
    return Followed(result, logs, await in_thread(loads_in, logs, workspace.sources.read))
