"""Turns a request into suites to run."""

from dataclasses import replace

from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.project.requests import Request
from mouse.project.settings import SuiteSettings
from mouse.runners.conventions import family
from mouse.runners.detection import suite_of


def runtimes_for(workspace: Workspace, request: Request) -> list[SuiteRuntime]:
    """The project's own suites where they fit. Any other is temporary, with results of its own."""
    command, runner = request.command or request.test_command, request.options.runner
    language = request.language and family(request.language)
    fitting = [
        runtime
        for runtime in workspace.runtimes
        if runner in (None, runtime.suite.runner)
        and language in (None, family(runtime.suite.language))
    ]
    if workspace.problem and not (command or runner or language):
        raise workspace.problem
    coverage_command = request.options.coverage_command
    if fitting and not (command or request.build_command or coverage_command):
        return fitting
    if fitting and not command:
        suites = [runtime.suite for runtime in fitting]
    else:
        named = "javascript" if request.language == "js" else request.language
        table = SuiteSettings(command=command, runner=runner, language=named)
        suites = [suite_of(table, workspace.root, workspace.files.digests, taken=set())]
    if coverage_command and len(suites) > 1:
        raise MouseError(
            f"the request's options.coverage_command fits {len(suites)} suites",
            hint="choose one with `command`, `language` or `options.runner`",
        )
    return [
        workspace.admit(
            replace(
                suite,
                name=f"request: {suite.name}",
                after=tuple(f"request: {name}" for name in suite.after),
                build_command=request.build_command or suite.build_command,
                coverage_command=coverage_command or suite.coverage_command,
            )
        )
        for suite in suites
    ]
