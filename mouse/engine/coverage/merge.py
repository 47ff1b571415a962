"""Joins the suites' coverage, holds it to the threshold, and keeps it if it is the project's."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mouse.engine.coverage.collect import CoverageCollector
from mouse.engine.planning.plan import CoverageOptions
from mouse.engine.results.suite_result import SuiteResult
from mouse.engine.workspace.workspace import Workspace
from mouse.model.coverage import Measurement, merged, summed
from mouse.model.errors import MouseError
from mouse.model.report import Coverage, Report, RunError, UncoveredChange
from mouse.present.commentary import commentary
from mouse.present.phrases import listed
from mouse.project import git
from mouse.project.paths import is_under
from mouse.project.threads import in_thread
from mouse.runners.conventions import is_always_for_tests, root_of_test


class CoverageMerger:
    """For one run, which has ended."""

    def __init__(
        self,
        workspace: Workspace,
        runs: Sequence[tuple[SuiteResult, CoverageCollector]],
        options: CoverageOptions,
    ) -> None:
        self._workspace = workspace
        self._runs = runs
        self._options = options
        self._measured = merged(item for _, each in runs for item in (each.files or {}).items())
        self._changes: dict[str, git.Change] = {}
        self._unrun: list[UncoveredChange] = []
        self._git_error: MouseError | None = None

    async def read_changes(self) -> None:
        try:
            self._changes, self._unrun = await in_thread(
                _changes, self._workspace.root, self._measured, self._options.since
            )
        except MouseError as error:
            self._git_error = error

    def add_to(self, report: Report, *, was_disturbed: bool) -> None:
        """After `read_changes`, and after the run is stored."""
        problems, is_a_gate = self._problems(report.warnings), self._options.is_a_gate
        if was_disturbed:
            problems.append(MouseError("files changed under the run", hint="run it again"))
        if not problems:
            try:
                report.coverage = self._coverage(report.warnings)
            except MouseError as unmeasured:
                problems.append(unmeasured)
        if self._is_the_whole_project():
            revision = self._runs[0][0].revision
            self._workspace.coverage.keep(report.run_id or "", revision, report.coverage)
        elif report.coverage:
            names = listed([run.runtime.suite.name for run, _ in self._runs])
            report.warnings.append(
                f"The coverage is that of {names}, and not kept as the project's."
            )
        for problem in problems:
            error = RunError.of(problem)
            error.message = f"no coverage: {error.message}"
            was_cut_short = problem.code == "crash" and report.status != "pass"
            if is_a_gate and not was_cut_short:
                report.errors.append(error)
            elif not (was_cut_short and report.errors):  # or an error has said why already
                report.warnings.append(f"There is {error.message}.")
        if is_a_gate and report.status == "pass":
            is_enough = report.coverage and report.coverage.meets_threshold
            report.status = "error" if problems else "pass" if is_enough else "fail"
        report.mouse_commentary = commentary(report)

    def _problems(self, warnings: list[str]) -> list[MouseError]:
        problems = []
        for run, collector in self._runs:
            suite = run.runtime.suite
            warnings += collector.warnings
            if collector.files is not None:
                continue
            if suite.type == "e2e" and not collector.has_a_tool and len(self._runs) > 1:
                warnings.append(
                    f"The coverage leaves out {suite.name}: it has no `coverage_command`."
                )
            else:
                cut_short = f"not every test of {suite.name} ran to its end"
                problems.append(
                    collector.problem or MouseError(cut_short, hint="fix that first", code="crash")
                )
        return problems

    def _is_the_whole_project(self) -> bool:
        runs = [run for run, _ in self._runs]
        return {run.runtime for run in runs} >= set(self._workspace.audited) and not any(
            run.plan.is_beside_a_daemon and run.runtime.identity != run.runtime.store.state.identity
            for run in runs
        )

    def _coverage(self, warnings: list[str]) -> Coverage:
        is_for_tests, tracked = _test_code(self._workspace), self._workspace.files.digests
        files = {path: file for path, file in self._measured.items() if not is_for_tests(path)}
        if not any(file.lines for file in files.values()):
            raise MouseError(
                "nothing in the project was measured but its tests",
                hint="check which sources the coverage settings name",
            )
        if self._git_error:
            raise self._git_error
        runtimes = [run.runtime for run, _ in self._runs]
        unmeasured = [
            path
            for path in sorted(self._changes.keys() & tracked.keys() - files.keys())
            if any(each.speaks(path) and not each.runner.is_config(path) for each in runtimes)
            and not is_for_tests(path)
        ]
        if unmeasured:
            warnings.append(
                f"Changed, but not measured: {listed(unmeasured)}. No test loads such a file,"
                " or the coverage settings leave it out."
            )
        unrun = [each for each in self._unrun if each.file in files and each.file in tracked]
        return summed(files, self._options.threshold, unrun)


def _changes(
    root: Path, files: Measurement, since: str | None
) -> tuple[dict[str, git.Change], list[UncoveredChange]]:
    """The changed files, and the changed lines that did not run."""
    try:
        changes = git.changes_since(root, since) if since else git.uncommitted_changes(root)
    except MouseError:
        if since:
            raise
        return {}, []
    unrun = []
    for path in sorted(changes.keys() & files.keys()):
        lines = files[path].uncovered_lines
        if lines and changes[path] == "modified":
            lines = files[path].unrun_among(git.changed_lines(root, path, since))
        if lines:
            unrun.append(UncoveredChange(file=path, lines=lines))
    return changes, unrun


def _test_code(workspace: Workspace) -> Callable[[str], bool]:
    """Test files, and the helpers that are kept with them."""
    folders = set()
    for runtime in workspace.runtimes:
        prefix = f"{runtime.suite.directory}/".removeprefix("./")
        found = (root_of_test(f.removeprefix(prefix)) for f in runtime.index.test_files)
        folders |= {f"{prefix}{folder}" for folder in found if folder}
    return lambda path: (
        is_always_for_tests(path)
        or any(is_under(path, folder) for folder in folders)
        or any(runtime.index.is_named_as_test(path) for runtime in workspace.runtimes)
    )
