"""Gathers what the stores know around a report."""

import os
from collections.abc import Iterator
from typing import TypeVar

from mouse.engine.results.archive import records_of
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.model.evidence import ReportContext, TestRecord, failure_record
from mouse.model.outcomes import WHOLE_COMMAND
from mouse.model.report import Report, Shape, StatusReport
from mouse.project.secrets import Masker
from mouse.project.variables import variables_for_tests

AnyShape = TypeVar("AnyShape", bound=Shape)

LATEST = "latest"

_RUNS_CHARTED = 40


def stored_run(workspace: Workspace, name: str) -> Report:
    if name.lower() == LATEST:
        if report := workspace.runs.latest():
            return report
        raise MouseError("no test has run yet", hint="`mouse run --all` runs everything")
    found = workspace.runs.named(name) if name.isascii() and name else []
    if len(found) == 1:
        return found[0]
    problem = "several runs are named like" if found else "there is no run"
    raise MouseError(f"{problem} {name!r}", hint="give an id from `mouse history`, or `latest`")


def context_of(workspace: Workspace, report: Report, *, with_history: bool) -> ReportContext:
    runs = workspace.runs.up_to(report.run_id, _RUNS_CHARTED) if with_history else []
    trend = workspace.coverage.trend() if runs else {}
    for run, _ in runs:
        run.coverage = trend.get(run.run_id)
    variables = variables_for_tests(workspace.root, os.environ)
    mask = Masker(*workspace.secret_sources(), variables)
    flaky_tests = workspace.history.flaky_tests() if with_history else []
    return ReportContext(
        report=_fit_to_share(report, mask),
        tests=list(_tests(workspace, report, mask)),
        runs=runs,
        flaky_tests=[_masked(test, mask, "test_id", "evidence") for test in flaky_tests],
        evidence=report.run_id and workspace.folders.evidence_of(report.run_id),
    )


def _fit_to_share(report: Report, mask: Masker) -> Report:
    """A run may have been stored before one of today's secrets was known as such."""
    naming = "test_id", "rerun_command", "classification_reason", "suggestion"
    return report.model_copy(
        update={
            "failures": [_masked(failure, mask, *naming) for failure in report.failures],
            "flaky_candidates": [
                _masked(flaky, mask, "test_id", "evidence") for flaky in report.flaky_candidates
            ],
            "warnings": list(map(mask, report.warnings)),
            "mouse_commentary": mask(report.mouse_commentary),
        }
    )


def _masked(shape: AnyShape, mask: Masker, *fields: str) -> AnyShape:
    return shape.model_copy(update={name: mask(getattr(shape, name)) for name in fields})


def _tests(workspace: Workspace, report: Report, mask: Masker) -> Iterator[TestRecord]:
    if isinstance(report, StatusReport):
        for runtime in workspace.runtimes:
            if runtime.suite.name not in report.deferred_suites:
                yield from records_of(runtime, runtime.store.records.values())
    elif report.run_id:
        kept = workspace.folders.tests_of(report.run_id)
        yield from _from_history(workspace, report, mask) if kept is None else kept


def _from_history(workspace: Workspace, report: Report, mask: Masker) -> Iterator[TestRecord]:
    """For a run whose folder was pruned, or that was stored before runs had one."""
    for suite in report.suites:
        failures = [f for f in report.failures if f.suite == suite.name and suite.summary.failed]
        for failure in failures:
            test = _bare(suite.name, mask(failure.test_id), failure.file, "fail", 0)
            test["failure"] = failure_record(failure)
            yield test
        failed = {failure.test_id for failure in failures}
        run = workspace.history.of_run(suite.name, report.run_id or "")
        for entry in run.entries.values() if run else ():
            if entry.test_id not in failed and entry.key != WHOLE_COMMAND:
                file, result = entry.key.partition("::")[0], entry.result.replace("flaky", "pass")
                yield _bare(suite.name, mask(entry.test_id), file, result, entry.duration_ms)


def _bare(suite: str, test_id: str, file: str, result: str, duration_ms: float) -> TestRecord:
    return TestRecord(
        suite=suite,
        test_id=test_id,
        file=file,
        result=result,
        passed=int(result == "pass"),
        failed=int(result == "fail"),
        skipped=int(result == "skip"),
        duration_ms=duration_ms,
    )
