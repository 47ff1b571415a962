"""The suites and tests of `mouse run`."""

from collections.abc import Mapping

from mouse.engine.planning.pending import enqueue_changes, failing_now
from mouse.engine.planning.plan import CoverageOptions, RequestedRun, RunOptions, SuitePlan
from mouse.engine.planning.scopes import Plans
from mouse.engine.planning.selection import prepare_selection, settling
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.jobs import Selection
from mouse.model.outcomes import Target
from mouse.model.sources import Snapshot
from mouse.project.paths import is_under
from mouse.runners.protocol import Sharer


class RequestedScope:
    def __init__(self, workspace: Workspace, requested: RequestedRun) -> None:
        self._workspace = workspace
        self._requested = requested
        self._options, self._edits = requested.options, requested.edits
        self._runtimes = list(map(workspace.runtime_named, requested.suites))

    async def suites_to_lock(self) -> list[SuiteRuntime]:
        # A request's own command still shares the databases and ports of the project's suites.
        return self._workspace.runtimes if self._options.request else self._runtimes

    def may_have_other_suites(self) -> bool:
        return False  # it runs those that it has named

    async def enqueue(self) -> None:
        workspace, options = self._workspace, self._options
        for runtime in workspace.runtimes:
            runtime.must_examine = not options.is_beside_a_daemon
        is_narrowed = options.filter or options.within or self._runtimes != workspace.runtimes
        is_whole = options.everything and not is_narrowed
        await enqueue_changes(workspace, whole="a full run was asked for" if is_whole else None)

    async def prepare(self) -> None:
        workspace, options = self._workspace, self._options
        selected = (
            r for r in self._runtimes if not _rests_on_shared_results(workspace, r, options)
        )
        await prepare_selection(workspace, selected, self._edits)

    def suites_that_may_reuse(self) -> list[SuiteRuntime]:
        return self._runtimes if _may_reuse(self._options) and not self._options.coverage else []

    def plans(self) -> Plans:
        return {
            runtime: plan
            for runtime in self._runtimes
            if (plan := suite_plan(self._workspace, runtime, self._requested))
        }

    def changed_files(self, since_verdict: list[str]) -> list[str]:
        return [edit.path for edit in self._edits]

    def coverage(self, plans: Plans) -> CoverageOptions | None:
        settings, options = self._workspace.settings, self._options
        is_full = options.everything and not (options.request or options.suites)
        if options.is_narrowed or not (options.coverage or (settings.coverage and is_full)):
            return None
        threshold = settings.coverage_threshold if options.threshold is None else options.threshold
        return CoverageOptions(threshold=threshold, since=options.since, is_a_gate=True)


def suite_plan(
    workspace: Workspace, runtime: SuiteRuntime, requested: RequestedRun
) -> SuitePlan | None:
    options, edits, tests = requested.options, requested.edits, None
    if options.everything:
        selection = Selection(whole="everything was asked for")
    elif options.coverage and not options.is_narrowed:
        selection = Selection(whole="coverage was asked for")
    elif _rests_on_shared_results(workspace, runtime, options):
        selection = runtime.store.pending
    elif options.only_failed:
        selection = failing_now(runtime)
        failing = runtime.store.failing
        if all(r.finding and r.finding.fails_alone and r.key != r.file for r in failing):
            tests = tuple(record.target for record in failing)
    else:
        selection = settling(workspace, runtime, edits)
        if options.names_only_suites and runtime.is_deferred:
            selection.add(runtime.store.pending or Selection(whole="it has never run"))
        if selection:
            selection.add(failing_now(runtime))
            selection.add(_changed_since_observed(workspace, runtime))
    if named := requested.tests.get(runtime.suite.name):
        tests = _with_named(runtime, selection, named, workspace.files.digests)
    if options.within:
        files = runtime.index.test_files if selection.whole else selection.files
        kept = (file for file in files if any(is_under(file, path) for path in options.within))
        selection, tests = Selection(files=dict.fromkeys(kept, "it was chosen")), None
    if not selection:
        return None
    is_unobserved = runtime.store.state.whole_at < 0 and not (named and tests)
    if is_unobserved and selection.files.keys() >= runtime.index.test_files:
        selection.whole = selection.whole or "no test file has yet been observed in a cold run"
    return SuitePlan(
        selection=selection,
        tests=tests,
        are_named=bool(named and tests),
        filter=options.filter,
        timeout_s=options.timeout_s,
        backoff_s=options.backoff_s,
        is_beside_a_daemon=options.is_beside_a_daemon and runtime.suite.when != "manual",
        builds=options.builds,
        is_request=bool(options.request),
        since=options.since,
        may_reuse=_may_reuse(options),
    )


def _with_named(
    runtime: SuiteRuntime, selection: Selection, named: Mapping[Target, str], present: Snapshot
) -> tuple[Target, ...] | None:
    """Adds their files to the selection. Returns its tests, unless those files run whole."""
    whole = set(selection.files)
    for test, reason in named.items():
        if runtime.kind.runs_whole or not test.file:
            selection.whole = selection.whole or reason
        elif test.key == test.file:
            whole.add(test.file)
        selection.files.setdefault(test.file, reason)
    selection.files.pop("", None)
    single = [test for test in named if test.file not in whole]
    if selection.whole or not single:
        return None
    return (*single, *map(Target.named, sorted(whole & present.keys())))


def _may_reuse(options: RunOptions) -> bool:
    return not (options.everything or options.is_narrowed or options.suites)


def _rests_on_shared_results(
    workspace: Workspace, runtime: SuiteRuntime, options: RunOptions
) -> bool:
    """Git knows only how the files differ, and not the packages, variables or the shared tree."""
    is_shared = workspace.settings.results_cache or runtime.recorded.is_adopted
    is_due = runtime.store.pending.whole and isinstance(runtime.runner, Sharer)
    return bool(is_shared and is_due) and _may_reuse(options)


def _changed_since_observed(workspace: Workspace, runtime: SuiteRuntime) -> Selection:
    digests, observed_at = workspace.files.digests, runtime.store.observed_at
    files = [file for file, digest in observed_at.items() if digests.get(file, digest) != digest]
    return Selection(files=dict.fromkeys(files, "it has changed since it was last observed"))
