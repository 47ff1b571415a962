"""Runs jobs in processes on this machine."""

from mouse.engine.workspace.workspace import Workspace
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.runners.build import build
from mouse.runners.protocol import Listener


class LocalExecutor:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    async def run(self, job: Job, listener: Listener) -> RunResult:
        runtime = self._workspace.runtime_named(job.suite)
        runner, context, suite = runtime.runner, runtime.context, runtime.suite
        match job.step:
            case "tests" if job.is_likely and runner.warm:
                return await runner.warm.run(job, self._workspace.files, listener)
            case "tests":
                return await runner.run(job, listener)
            case "build":
                return await build(context, job)
            case "coverage":
                from mouse.runners.coverage_command import run_coverage_command

                assert suite.coverage_command and job.coverage
                code, output = await run_coverage_command(
                    context, suite.coverage_command, job, job.coverage
                )
                return RunResult(complete=True, exit_code=code, output=output)
