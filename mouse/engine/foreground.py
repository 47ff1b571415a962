"""Chooses the tests of a run in the user's terminal, and the processes that run them."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mouse.engine.options import chosen_suites, resolve
from mouse.engine.planning.naming import Naming
from mouse.engine.planning.plan import RunOptions
from mouse.engine.planning.requested import suite_plan
from mouse.engine.planning.selection import prepare_selection
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.locations import Locator
from mouse.model.errors import MouseError
from mouse.model.foreground import ForegroundJob, Process, Purpose, UnsupportedError
from mouse.model.ids import is_within
from mouse.model.outcomes import Target
from mouse.model.report import Failure
from mouse.present.phrases import listed
from mouse.runners.secret_keys import askable

Tests = dict[SuiteRuntime, tuple[Target, ...]]  # none is the whole suite


def tests_for(workspace: Workspace, options: RunOptions) -> Tests:
    """Unlike in other runs, a path does not bring in the tests that are failing elsewhere."""
    if options.paths and not options.since:
        runtimes = chosen_suites(workspace, options)
        naming = Naming(workspace, runtimes, Path.cwd())
        suites = runtimes if options.suites else workspace.runtimes
        chosen = asyncio.run(naming.add_all(options.paths, suites))
        named = {workspace.runtime_named(suite): chosen.of(suite) for suite in chosen.tests}
        return {runtime: _runnable(list(tests)) for runtime, tests in named.items()}
    requested, found = resolve(workspace, options), Tests()
    runtimes = list(map(workspace.runtime_named, requested.suites))
    asyncio.run(prepare_selection(workspace, runtimes, requested.edits))
    for runtime in runtimes:
        if plan := suite_plan(workspace, runtime, requested):
            files = [Target.named(f) for f in plan.files or () if f in workspace.files.digests]
            if plan.files is None or files:
                found[runtime] = _runnable(plan.tests or files)
    return found


def debugging(
    workspace: Workspace, tests: Tests, failures: list[Failure], job: ForegroundJob
) -> ForegroundJob:
    """The job, with where its debugger should stop."""
    places = [
        (r.suite.name, test.file) for r, each in tests.items() for test in each or [Target("", "")]
    ]
    if len(set(places)) != 1:
        found = listed(sorted({f"{file} (suite {suite})" for suite, file in places}))
        raise MouseError(
            f"that stands for tests in {found}" if places else "that stands for no test",
            hint="name one test by its id, with --suite if several suites have it",
        )
    [(runtime, chosen)] = tests.items()
    for failure in failures:
        is_chosen = any(is_within(failure.test_id, test.test_id) for test in chosen)
        if failure.suite == runtime.suite.name and (is_chosen or not chosen):
            return replace(job, is_failing=True, line=failure.line if chosen else None)
    if not chosen or chosen[0].key == chosen[0].file:
        return job
    definition = Locator.on_disk(workspace.root, chosen[0].file).find(chosen[0].test_id)
    return replace(job, line=definition and definition.line)


def processes_for(
    workspace: Workspace, tests: Tests, job: ForegroundJob
) -> dict[SuiteRuntime, list[Process]]:
    """Among several whole suites, one that has no snapshots to update is left out."""
    workspace.forget(workspace.enqueued.differences())
    found, refusal = {}, None
    for runtime, chosen in tests.items():
        # The runner must get the real values of secrets, which the suite's own would mask.
        runner = runtime.kind.make(replace(runtime.context, mask=str))
        files = tuple(sorted(runtime.index.test_files))
        try:
            found[runtime] = runner.foreground(replace(job, tests=chosen, files=files))
        except UnsupportedError as error:
            if chosen or job.purpose is not Purpose.UPDATE_SNAPSHOTS:
                raise
            refusal = refusal or error
    if refusal and not found:
        raise refusal
    return found


def _runnable(tests: Sequence[Target]) -> tuple[Target, ...]:
    return tuple(dict.fromkeys(map(askable, tests))) if all(test.file for test in tests) else ()
