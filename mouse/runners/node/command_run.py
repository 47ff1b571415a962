"""One execution of a suite's command, in which Mouse takes over each start of a runner."""

import asyncio
import os
import re
import signal
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

from mouse.model.jobs import Job
from mouse.model.outcomes import Omission, RunResult
from mouse.runners.node import kinds
from mouse.runners.node.guards import guarded
from mouse.runners.node.hook import Hook, Question
from mouse.runners.node.invocation import Start, program_at, runner_of
from mouse.runners.node.kinds import Kind
from mouse.runners.node.merging import exit_code_of, has_failed
from mouse.runners.node.plan import Plan, omission
from mouse.runners.node.programs import COVERAGE_TOOLS, LOADERS, WRAPPERS
from mouse.runners.node.wrappers import redirected
from mouse.runners.process.child import Child
from mouse.runners.process.group import Group, Message

_MANAGER = re.compile(r"(npm|npx|pnpm|pnpx|yarn|corepack)\b")
_LATER_STEPS_S = 5.0  # for those that clean up after a runner whose time ran out


class CommandRun(Group):
    """To `supervise` this is the command's other steps. Each runner has a `supervise` of its own."""

    def __init__(
        self,
        plan: Plan,
        job: Job,
        *,
        folder: Path,
        variables: Mapping[str, str],
        scratch: Path,
        run_tests: Callable[[Start, Job], Awaitable[RunResult]],
        wrote: Callable[[str], None],
        failures: Collection[str],
    ) -> None:
        super().__init__()
        self._plan, self._job, self._folder, self._scratch = plan, job, folder, scratch
        self._run_tests, self._failures = run_tests, failures
        self._loop = asyncio.get_running_loop()
        self._began = self._last_ended = self._loop.time()
        self._is_stopping = self._is_killed = False
        self._messages: asyncio.Queue[Message | None] = asyncio.Queue()
        self.tasks: list[asyncio.Task[RunResult]] = []
        self.results: list[RunResult] = []
        self.omissions: list[Omission] = []  # of steps that could not be seen beforehand
        self._hook = Hook(scratch, self._consider, wrote)
        rewritten = plan.rewritten(is_full=job.is_full)
        command, added, _ = guarded(plan, rewritten, folder, variables, scratch, self._hook.prelude)
        self._displaced = {name: variables.get(name) for name in added}
        try:
            self._shell = Child.spawn(
                lambda _: ["/bin/sh", "-c", command],
                cwd=folder,
                variables=self._hook.added_to({**variables, **added}),
                low_priority=job.low_priority,
            )
        except BaseException:
            self._hook.close()
            raise
        self.pid = self._shell.pid
        self._watcher = asyncio.create_task(self._watch())

    async def send(self, message: Message) -> None:
        """The hook answers each program by itself."""

    async def receive(self, deadline: float | None = None) -> Message | None:
        while True:
            is_testing = not all(task.done() for task in self.tasks)
            limit = deadline and max(deadline, self._last_ended + _LATER_STEPS_S * bool(self.tasks))
            try:
                async with asyncio.timeout_at(None if is_testing else limit):
                    return await self._messages.get()
            except TimeoutError:
                if all(task.done() for task in self.tasks):
                    raise

    def output(self) -> str:
        return self._shell.output()

    def ask_to_stop(self) -> None:
        self._shell.ask_to_stop()
        self._is_stopping = True
        for task in self.tasks:
            task.cancel()

    def signal(self, number: signal.Signals) -> None:
        self._shell.signal(number)

    def kill(self) -> None:
        if not self._is_killed:
            self._is_killed = True
            self._shell.kill()
            self._hook.close()
            for task in (self._watcher, *self.tasks):
                task.cancel()

    async def exit_code(self, patience_s: float) -> int | None:
        return await self._shell.exit_code(patience_s)

    async def _watch(self) -> None:
        while (code := await self._shell.exit_code(3600)) is None:
            pass
        self._hook.read()
        if running := [task for task in self.tasks if not task.done()]:
            if not self._is_stopping:  # the command gave up on them
                self.ask_to_stop()
            await asyncio.wait(running)
        if code and not any(map(has_failed, self.results)):
            message = f"the command exited with code {code}"
            self._messages.put_nowait({"kind": "command_failed", "message": message})
        self._messages.put_nowait({"kind": "done", "exit_code": code, "complete": True})
        self._messages.put_nowait(None)

    def _consider(self, question: Question) -> None:
        program, arguments = "node", [*question.node_options, *question.argv]
        if question.argv and "--test" not in question.node_options:
            program, arguments = program_at(question.argv[0]), question.argv[1:]
            if "/node_modules/" not in os.path.realpath(question.argv[0]) and runner_of(
                program, arguments
            ):
                program = ""  # a script of the project's own, with a runner's name
        runner = None if program == "tsx" else runner_of(program, arguments)  # tsx starts node
        runner = None if program == "node" and "--test" not in question.node_options else runner
        is_wrapper = program in WRAPPERS or program == "tsx" or bool(_MANAGER.match(program))
        kind = (
            None
            if is_wrapper and program not in ("npm", "pnpm")
            else kinds.kind_of(program, arguments)
        )
        if is_wrapper and kind is Kind.REWRITES:
            kind = None  # its words are for what it starts
        if runner and (runner != "playwright" or self._plan.runs_e2e):
            self._take_over(question, runner, arguments)
        elif kind and self._leaves_out(kind):
            self.omissions.append(omission(" ".join([program, *arguments]), kind))
            self._hook.answer(question, {"exitCode": 0})
        else:
            self._let_run(question, program, is_wrapper=is_wrapper)

    def _leaves_out(self, kind: Kind) -> bool:
        if kind is Kind.END_TO_END:
            return not self._plan.runs_e2e
        # What a linter is run for here cannot be seen, and running it does no harm.
        return kind is not Kind.LINT and not (kind.only_below_full and self._job.is_full)

    def _let_run(self, question: Question, program: str, *, is_wrapper: bool) -> None:
        """Only a wrapper keeps the hook: what any other program starts is its own business."""
        before = question.variables
        after = self._hook.added_to(before) if is_wrapper else self._as_by_hand(before)
        if program in LOADERS:  # they set no variable that is set already
            del after["NODE_OPTIONS"]
            after |= {
                k: v for k, v in self._hook.removed_from(before).items() if k == "NODE_OPTIONS"
            }
        changed = {
            name: after.get(name)
            for name in {*before, *after}
            if before.get(name) != after.get(name)
        }
        answer: Message = {"variables": changed, "isStep": not is_wrapper}
        if program in COVERAGE_TOOLS:
            answer["argv"] = redirected(program, question.argv[1:], self._job, self._scratch)
        self._hook.answer(question, answer)

    def _as_by_hand(self, variables: Mapping[str, str]) -> dict[str, str]:
        restored = self._hook.removed_from(variables) | self._displaced
        return {name: value for name, value in restored.items() if value is not None}

    def _take_over(self, question: Question, runner: str, arguments: list[str]) -> None:
        is_here = question.folder == Path(os.path.realpath(self._folder))
        if self._plan.is_shared and is_here and runner != self._plan.runner:
            return self._hook.answer(question, {"exitCode": 0})
        if self._is_stopping:
            return self._hook.answer(question, {"exitCode": self._code_when_stopped()})
        start = Start(
            runner=runner,
            node=question.node,
            node_options=[] if runner == "node:test" else question.node_options,
            arguments=arguments[runner == "playwright" :],
            variables=self._as_by_hand(question.variables),
            folder=self._folder if is_here else question.folder,
        )
        job, now = self._job, self._loop.time()
        if job.timeout_s is not None and (self.tasks or self._plan.other_steps):
            job = replace(job, timeout_s=max(round(job.timeout_s - (now - self._began), 1), 0.1))

        async def run() -> RunResult:
            return await self._run_tests(start, job)

        self.tasks.append(asyncio.create_task(run()))
        return self.tasks[-1].add_done_callback(lambda task: self._conclude(question, task))

    def _code_when_stopped(self) -> int:
        """The command goes on only to clean up, and never past a failure."""
        return int(bool(self._failures) or not self._plan.may_clean_up)

    def _conclude(self, question: Question, task: asyncio.Task[RunResult]) -> None:
        answer: Message = {"exitCode": self._code_when_stopped() if task.cancelled() else 1}
        if not task.cancelled() and not task.exception():
            self.results.append(result := task.result())
            answer = {"exitCode": exit_code_of(result), "output": result.raw_output}
        self._last_ended = self._loop.time()
        self._hook.answer(question, answer)
        self._messages.put_nowait({"kind": "loaded"})  # the next step has its own time
