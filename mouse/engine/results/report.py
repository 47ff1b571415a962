"""Assembles reports from records."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.outcomes import WHOLE_COMMAND, Omission
from mouse.model.records import Record
from mouse.model.report import (
    BuildStatus,
    EnvironmentIssue,
    NotChecked,
    Report,
    RunError,
    Status,
    SuiteReport,
    Summary,
)
from mouse.present.commentary import commentary
from mouse.present.phrases import counted, listed

AnyReport = TypeVar("AnyReport", bound=Report)

_REAL_FIRST = ("real_failure", "environment_issue", "flaky_candidate")


@dataclass(kw_only=True)
class SuiteRun:
    """One suite's part of a report."""

    runtime: SuiteRuntime
    records: Collection[Record] = ()
    reused: Collection[str] = ()  # the keys of those that come from the store
    unshareable: int = 0
    errors: list[RunError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    raw_output: str = ""
    output: str = ""  # for the run's evidence
    exit_code: int | None = None
    build_status: BuildStatus = "skipped"
    artifacts: list[str] = field(default_factory=list)
    retry_count: int = 0
    duration_ms: float = 0
    files: list[str] | None = None  # None for all
    is_known: bool = True
    has_every_test: bool = False
    omissions: list[Omission] = field(default_factory=list)
    is_full: bool = False  # it executed the whole reference command, however that ended

    @property
    def executed(self) -> list[Record]:
        return [record for record in self.records if record.key not in self.reused]

    @cached_property
    def with_trouble(self) -> list[Record]:
        """Usually a few of thousands, and a report looks at them several times."""
        return [record for record in self.records if record.failed or record.finding]

    def not_checked(self) -> list[NotChecked]:
        suite, mask = self.runtime.suite, self.runtime.context.mask
        return [
            NotChecked(suite=suite.name, what=mask(each.what), why=each.why)
            for each in (*self.omissions, suite.other_command)
            if each and not (self.is_full and each.only_below_full)
        ]

    def status(self, fail_on_flaky: bool) -> Status:
        if not self.is_known:
            return "unknown"
        if self.build_status == "fail":
            return "fail"
        for record in self.with_trouble:
            finding = record.finding
            is_flaky = finding and finding.tolerated and not finding.is_ignored
            if record.is_blocking or (fail_on_flaky and is_flaky):
                return "fail"
        return "error" if self.errors else "pass"


def assemble(
    shape: type[AnyReport],
    workspace: Workspace,
    runs: list[SuiteRun],
    *,
    duration_ms: float,
    warnings: Iterable[str] = (),
    status: Status | None = None,
    is_likely: bool = False,
    **fields: Any,
) -> AnyReport:
    suites = [_suite_report(run, workspace.settings.fail_on_flaky) for run in runs]
    with_trouble = [record for run in runs for record in run.with_trouble]
    findings = [record.finding for record in with_trouble if record.finding]
    failures = [r.finding.failure for r in with_trouble if r.finding and r.failed]
    issues = {finding.issue.issue: finding.issue for finding in findings if finding.issue}
    impact = Counter(finding.issue.issue for finding in findings if finding.issue)
    errors = [RunError.of(workspace.problem)] if workspace.problem else []
    of_suites = _distinct(error for run in runs for error in run.errors)
    report = shape(
        root=str(workspace.root),
        status="error" if errors else status or worst(suite.status for suite in suites),
        summary=Summary(
            total=sum(suite.summary.total for suite in suites),
            passed=sum(suite.summary.passed for suite in suites),
            failed=sum(suite.summary.failed for suite in suites),
            skipped=sum(suite.summary.skipped for suite in suites),
            reused=sum(suite.summary.reused for suite in suites),
            unshareable=sum(suite.summary.unshareable for suite in suites),
            duration_ms=round(duration_ms),
            suite_count=len(suites),
        ),
        suites=suites,
        failures=sorted(failures, key=lambda failure: _REAL_FIRST.index(failure.classification)),
        flaky_candidates=[finding.flaky for finding in findings if finding.flaky],
        environment_issues=[
            issues[issue].model_copy(update={"impact": f"{counted(count, 'test')} cannot pass"})
            for issue, count in impact.most_common()
        ]
        + [_as_issue(error) for error in of_suites if error.type == "stale_build"],
        errors=errors + of_suites,
        warnings=[*warnings, *(warning for run in runs for warning in run.warnings)],
        not_checked=[each for run in runs for each in run.not_checked()],
        raw_output_excerpt="\n".join(run.raw_output[-4000:] for run in runs).strip() or None,
        **fields,
    )
    report.warnings += [w for w in map(_ignored_failures, runs) if w and w not in report.warnings]
    report.warnings += _ways_around_missing_tools(runs) if len(workspace.runtimes) > 1 else []
    has_every_test = len(runs) == len(workspace.runtimes) and not (errors or is_likely)
    workspace.routing.fill(
        report,
        (record for run in runs for record in run.records),
        has_every_test=has_every_test
        and all(run.has_every_test and run.is_known and not run.errors for run in runs),
    )
    report.mouse_commentary = commentary(report)
    return report


def worst(statuses: Iterable[Status]) -> Status:
    ranking: tuple[Status, ...] = ("fail", "error", "unknown", "pass")
    return min(statuses, key=ranking.index, default="pass")


def _distinct(errors: Iterable[RunError]) -> list[RunError]:
    """Suites that share a build share its errors."""
    shared = ("build_failure", "stale_build")
    keyed = {(e.message, e.file) if e.type in shared else n: e for n, e in enumerate(errors)}
    return list(keyed.values())


def _as_issue(error: RunError) -> EnvironmentIssue:
    problem, _, advice = error.message.partition("; ")
    return EnvironmentIssue(
        issue=problem[:1].upper() + problem[1:],
        impact="the tests would run old code",
        suggestion=f"{advice[:1].upper()}{advice[1:]}.",
    )


def _ignored_failures(run: SuiteRun) -> str | None:
    if any(record.finding and record.finding.is_ignored for record in run.with_trouble):
        return (
            f"Tests of {run.runtime.suite.name} fail, but its own command ignores that and exits"
            " with 0, so Mouse passes too. Set `command` to one that does not ignore failures."
        )
    return None


def _ways_around_missing_tools(runs: list[SuiteRun]) -> list[str]:
    """People often set up only the part of a repository that they work on."""
    lacking = [
        r.runtime.suite for r in runs if any(e.type == "command_not_found" for e in r.errors)
    ]
    if not lacking:
        return []
    folders = [f"/{suite.directory}/" for suite in lacking]
    if "/./" in folders:
        way = "list the other suites as [[suite]] tables"
    else:
        way = f"set `ignore = {json.dumps(folders, ensure_ascii=False)}`"
    return [f"To go on without {listed([suite.name for suite in lacking])}, {way} in mouse.toml."]


def _suite_report(run: SuiteRun, fail_on_flaky: bool) -> SuiteReport:
    suite, mask = run.runtime.suite, run.runtime.context.mask
    own = (build.command for build in suite.builds.in_order if build.key == suite.builds.own)
    build_command = suite.build_command or next(own, None)
    passed = failed = skipped = reused = 0
    for record in run.records:
        if record.key != WHOLE_COMMAND:
            passed += record.passed
            failed += record.failed
            skipped += record.skipped
            if record.key in run.reused:
                reused += record.passed + record.failed + record.skipped
    return SuiteReport(
        name=suite.name,
        type=suite.type,
        language=suite.language,
        runner=suite.runner,
        test_command=mask(run.runtime.store.state.command),
        reference_command=mask(run.runtime.runner.reference().command),
        build_command=build_command and mask(build_command),
        build_status=run.build_status,
        artifacts=run.artifacts,
        status=run.status(fail_on_flaky),
        exit_code=run.exit_code,
        retry_count=run.retry_count,
        summary=Summary(
            total=passed + failed + skipped,
            passed=passed,
            failed=failed,
            skipped=skipped,
            reused=reused,
            unshareable=run.unshareable,
            duration_ms=round(run.duration_ms),
            suite_count=1,
        ),
    )
