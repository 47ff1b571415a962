"""Runs a suite's build command, or the build of a package that it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.model.report import RunError
from mouse.project.threads import in_thread
from mouse.runners.formats.places import Places
from mouse.runners.process.group import Group, Message
from mouse.runners.process.output import LastLines
from mouse.runners.process.supervision import supervise
from mouse.runners.process.transcript import NOT_FOUND, Reader, Transcript, without_colour
from mouse.runners.protocol import Listener, RunnerContext

_CHARACTERS_KEPT = 128 * 1024


async def build(context: RunnerContext, job: Job) -> RunResult:
    """It has errors if the tests must not follow."""
    suite, package = context.suite, job.build
    command = package.command if package else suite.build_command or ""
    folder = context.root / (package.directory if package else suite.directory)
    if package:
        context = replace(context, suite=replace(suite, directory=package.runs_in))
    reader = Output(_CHARACTERS_KEPT)
    result = await run_in_shell(context, command, job, reader, package.variables if package else {})
    if result.errors:
        named = context.mask(package.typed if package else command)
        output = context.mask("\n".join(reader.lines))
        result.complete, result.build_status = False, "fail"
        result.errors = list(_errors(result, named, output, Places(context.root, folder)))
        if result.errors[0].type == "command_not_found":
            result.build_status = "skipped"
    return result


async def run_in_shell(
    context: RunnerContext, command: str, job: Job, reader: Reader, variables: Mapping[str, str]
) -> RunResult:
    activated = await in_thread(context.activated_variables)

    async def launch(job: Job) -> tuple[Group, Message]:
        return Transcript(
            ["/bin/sh", "-c", command],
            reader,
            cwd=context.root / context.suite.directory,
            variables={**activated, **variables},
            low_priority=job.low_priority,
        ), {}

    return await supervise(launch, job, Listener(), context, command=None)


def _errors(result: RunResult, command: str, output: str, places: Places) -> Sequence[RunError]:
    if result.errors[0].type == "timeout":
        message = f"the build `{command}` ran out of time; fix it, or raise the suite's `timeout`"
        return [RunError(type="timeout", message=message)]
    if result.exit_code in NOT_FOUND:
        last_words = output.strip().rpartition("\n")[2]
        message = f"the build `{command}` could not run ({last_words}); install what it needs"
        return [RunError(type="command_not_found", message=message, context=output[-2000:])]
    ending = f"the build `{command}` exited with code {result.exit_code}"
    return places.build_errors(output, otherwise=ending)


class Output(Reader):
    def __init__(self, characters_kept: int) -> None:
        super().__init__()
        self.lines = LastLines(characters_kept)

    def read(self, line: str) -> None:
        self.lines.append(without_colour(line))

    def end(self, exit_code: int) -> None:
        self.conclude(exit_code)
