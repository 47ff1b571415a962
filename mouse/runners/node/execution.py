"""Runs a job through a Node suite's own command."""

import asyncio
import os
import posixpath
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Protocol

from mouse.model.jobs import Job
from mouse.model.outcomes import SESSION, WHOLE_COMMAND, Observations, Outcome, RunResult, Usage
from mouse.runners.node.command_run import CommandRun
from mouse.runners.node.invocation import Start
from mouse.runners.node.kinds import Kind
from mouse.runners.node.merging import Repeats, concluded, keeping_failures
from mouse.runners.node.plan import Plan, omission
from mouse.runners.node.reference import with_programs
from mouse.runners.node.tool import Tool
from mouse.runners.node.turns import turn_at_steps
from mouse.runners.node.wrappers import has_threshold
from mouse.runners.process.group import Message
from mouse.runners.process.supervision import supervise
from mouse.runners.protocol import Listener, RunnerContext
from mouse.runners.scratch import temporary_folder

_ANY_EXIT = tuple(range(-64, 256))  # a CommandRun says itself if its runners do not explain one


class TestRunner(Protocol):
    """What takes over when the command starts a runner."""

    tool: ClassVar[Tool]
    context: RunnerContext
    folder: Path
    repeats: Repeats
    variable_files: set[str]

    def started_as(self, start: Start) -> "TestRunner": ...

    async def run_alone(self, job: Job, listener: Listener, command: str) -> RunResult: ...


class Execution:
    def __init__(self, runner: TestRunner, plan: Plan, listener: Listener) -> None:
        self._runner, self._plan, self._context = runner, plan, runner.context
        self._failures: dict[str, Outcome] = {}
        self._listener = keeping_failures(listener, self._failures)
        self._is_repeated = sum(bool(step.invocation) for step in plan.steps) > 1
        self._starts: Counter[str] = Counter()
        self._runs: list[CommandRun] = []

    async def run(self, job: Job) -> RunResult:
        plan, context = self._plan, self._context
        async with turn_at_steps(context) if plan.other_steps else nullcontext():
            for path in plan.outputs:
                self._wrote(f"{self._runner.folder}/{path}")
            async with temporary_folder(context.scratch) as scratch:

                async def launch(job: Job) -> tuple[CommandRun, Message]:
                    self._starts.clear()
                    self._runs.append(self._launch(job, scratch / str(len(self._runs))))
                    return self._runs[-1], {}

                try:
                    own = await supervise(
                        launch,
                        job,
                        self._listener,
                        context,
                        command=plan.command,
                        orderly_exits=_ANY_EXIT,
                    )
                finally:
                    if tasks := [task for run in self._runs for task in run.tasks]:
                        await asyncio.wait(tasks)
        return self._result(self._runs[-1], own)

    def _launch(self, job: Job, scratch: Path) -> CommandRun:
        context, folder = self._context, self._runner.folder
        variables = {**context.variables, "PWD": str(folder), "MOUSE_WORKER": str(job.worker)}
        return CommandRun(
            self._plan,
            job,
            folder=folder,
            variables=with_programs(variables, folder) if context.suite.command else variables,
            scratch=scratch,
            run_tests=self._run_tests,
            wrote=self._wrote,
            failures=self._failures,
        )

    async def _run_tests(self, start: Start, job: Job) -> RunResult:
        runner, repeats = self._runner.started_as(start), self._runner.repeats
        if not self._is_repeated:
            return await runner.run_alone(job, self._listener, self._plan.command)
        name = repr(
            (
                start.runner,
                start.folder,
                start.variables.get("npm_lifecycle_event"),
                start.arguments,
            )
        )
        self._starts[name] += 1
        name += str(self._starts[name])
        result = await runner.run_alone(
            repeats.job_for(name, job), self._listener, self._plan.command
        )
        repeats.note(name, result)
        return result

    def _result(self, run: CommandRun, own: RunResult) -> RunResult:
        plan, mask = self._plan, self._context.mask
        for task in run.tasks:
            if not task.cancelled():
                task.result()  # a runner that could not be started says why
        has_more = len(run.results) < len(plan.invocations) or (
            plan.has_later_steps and not own.outcomes
        )
        result = concluded(run.results, own, has_more=has_more)
        if not (run.results or result.outcomes or result.errors):
            name = mask(plan.command)
            result.outcomes.append(
                Outcome(test_id=name, key=WHOLE_COMMAND, file="", name=name, passed=1)
            )
            result.warnings.append(f"`{name}` started no {plan.runner} that Mouse could follow.")
        thresholds = (
            omission(f"the coverage threshold of {each.wrapper[0]}", Kind.COVERAGE)
            for each in plan.invocations
            if has_threshold(each, self._runner.folder)
        )
        omitted = [*plan.omissions, *run.omissions, *thresholds]
        masked = (each.model_copy(update={"what": mask(each.what)}) for each in omitted)
        result.omissions = list(dict.fromkeys([*masked, *result.omissions]))
        if result.observations.patterns:  # the runner saw only the files that a glob matched
            globs = (posixpath.normpath(glob) for each in plan.invocations for glob in each.globs)
            tool = replace(self._runner.tool, patterns=tuple(globs))
            result.observations.patterns += tool.patterns_in(self._context.suite.directory)
        reads = Usage(reads=self._runner.variable_files)
        result.observations.add(Observations(usage={SESSION: reads}))
        return result

    def _wrote(self, path: str) -> None:
        inside = os.path.relpath(os.path.realpath(path), os.path.realpath(self._context.root))
        if inside != "." and not inside.startswith("../"):
            self._listener.wrote(inside)
