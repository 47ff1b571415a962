"""Joins the suites' coverage, holds it to the threshold, and keeps it if it is the project's."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mouse.engine.execution.cold import ColdRun
from mouse.engine.results import status
from mouse.engine.workspace.workspace import Workspace
from mouse.model.coverage import Measurement, merged, summed
from mouse.model.errors import MouseError
from mouse.model.report import Coverage, Report, RunError, UncoveredChange
from mouse.present.commentary import commentary
from mouse.present.phrases import listed
from mouse.project import git
from mouse.project.paths import is_under

_ALWAYS_FOR_TESTS = re.compile(r"(^|/)(conftest\.py$|__tests__/|__mocks__/)")
# These are names of ordinary source folders too, so one counts only if it holds a test file.
_TEST_FOLDER = re.compile(r"(.*?/)??(tests?/|features/(?=.*\.feature$))|(specs?|e2e|testing)/")


@dataclass(frozen=True, kw_only=True)
class CoverageOptions:
    """That a run measure coverage."""

    threshold: float
    since: str | None = None
    is_a_gate: bool = False  # the run does not pass without enough of it


def add_coverage(
    workspace: Workspace,
    report: Report,
    runs: Sequence[ColdRun],
    coverage_options: CoverageOptions,
    *,
    was_disturbed: bool,
) -> None:
    problems = _problems(runs, report.warnings)
    if was_disturbed:
        problems.append(MouseError("files changed under the run", hint="run it again"))
    is_the_projects = _is_the_whole_project(workspace, runs)
    if not problems:
        try:
            report.coverage = _coverage(workspace, runs, coverage_options, report.warnings)
        except MouseError as unmeasured:
            problems.append(unmeasured)
    if is_the_projects:
        workspace.coverage.keep(report.run_id or "", runs[0].revision, report.coverage)
    elif report.coverage:
        names = listed([run.runtime.suite.name for run in runs])
        report.warnings.append(f"The coverage is that of {names}, and not kept as the project's.")
    for problem in problems:
        error = RunError.of(problem)
        error.message = f"no coverage: {error.message}"
        was_cut_short = problem.code == "crash" and report.status != "pass"
        if coverage_options.is_a_gate and not was_cut_short:
            report.errors.append(error)
        elif not (was_cut_short and report.errors):  # or an error has said why already
            report.warnings.append(f"There is {error.message}.")
    if coverage_options.is_a_gate and report.status == "pass":
        is_enough = report.coverage and report.coverage.meets_threshold
        report.status = "error" if problems else "pass" if is_enough else "fail"
    report.mouse_commentary = commentary(report)


def _problems(runs: Sequence[ColdRun], warnings: list[str]) -> list[MouseError]:
    problems = []
    for run in runs:
        collector, suite = run.collector, run.runtime.suite
        assert collector
        warnings += collector.warnings
        if collector.files is not None:
            continue
        if suite.type == "e2e" and not collector.has_a_tool and len(runs) > 1:
            warnings.append(f"The coverage leaves out {suite.name}: it has no `coverage_command`.")
        else:
            cut_short = f"not every test of {suite.name} ran to its end"
            problems.append(
                collector.problem or MouseError(cut_short, hint="fix that first", code="crash")
            )
    return problems


def _is_the_whole_project(workspace: Workspace, runs: Sequence[ColdRun]) -> bool:
    return {run.runtime for run in runs} >= set(status.audited(workspace)) and not any(
        run.plan.is_a_guest and run.runtime.identity != run.runtime.store.state.identity
        for run in runs
    )


def _coverage(
    workspace: Workspace,
    runs: Sequence[ColdRun],
    coverage_options: CoverageOptions,
    warnings: list[str],
) -> Coverage:
    is_for_tests = _test_code(workspace)
    measured = (
        item for run in runs if run.collector for item in (run.collector.files or {}).items()
    )
    files = merged(item for item in measured if not is_for_tests(item[0]))
    if not any(file.lines for file in files.values()):
        raise MouseError(
            "nothing in the project was measured but its tests",
            hint="check which sources the coverage settings name",
        )
    changes = _changes(workspace, coverage_options.since)
    unmeasured = [
        path
        for path in sorted(changes.keys() - files.keys())
        if any(run.runtime.speaks(path) and not run.runtime.runner.is_config(path) for run in runs)
        and not is_for_tests(path)
    ]
    if unmeasured:
        warnings.append(
            f"Changed, but not measured: {listed(unmeasured)}. No test loads such a file,"
            " or the coverage settings leave it out."
        )
    return summed(
        files, coverage_options.threshold, _unrun(workspace, files, changes, coverage_options.since)
    )


def _changes(workspace: Workspace, since: str | None) -> dict[str, git.Change]:
    root = workspace.root
    try:
        changes = git.changes_since(root, since) if since else git.uncommitted_changes(root)
    except MouseError:
        if since:
            raise
        return {}
    return {path: kind for path, kind in changes.items() if path in workspace.files.digests}


def _unrun(
    workspace: Workspace, files: Measurement, changes: dict[str, git.Change], since: str | None
) -> list[UncoveredChange]:
    found = []
    for path in sorted(changes.keys() & files.keys()):
        lines = files[path].uncovered_lines
        if lines and changes[path] == "modified":
            lines = files[path].unrun_among(git.changed_lines(workspace.root, path, since))
        if lines:
            found.append(UncoveredChange(file=path, lines=lines))
    return found


def _test_code(workspace: Workspace) -> Callable[[str], bool]:
    """Test files, and the helpers that are kept with them."""
    folders = set()
    for runtime in workspace.runtimes:
        prefix = f"{runtime.suite.directory}/".removeprefix("./")
        found = (_TEST_FOLDER.match(f.removeprefix(prefix)) for f in runtime.index.test_files)
        folders |= {f"{prefix}{match[0][:-1]}" for match in found if match}
    return lambda path: (
        bool(_ALWAYS_FOR_TESTS.search(path))
        or any(is_under(path, folder) for folder in folders)
        or any(runtime.index.is_named_as_test(path) for runtime in workspace.runtimes)
    )
