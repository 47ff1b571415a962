"""Keeps a finished run: its report in the store, and its evidence in its folder."""

import time
from collections.abc import Collection, Iterator
from pathlib import Path

from mouse.engine.results.report import SuiteRun
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.evidence import Manifest, SuiteManifest, TestRecord, failure_record
from mouse.model.outcomes import WHOLE_COMMAND
from mouse.model.records import Record
from mouse.model.report import Report
from mouse.present.phrases import one_line
from mouse.store.folders import TESTS
from mouse.store.runs import moment


def keep_run(workspace: Workspace, report: Report, parts: list[SuiteRun]) -> None:
    try:
        _keep_evidence(workspace, report, parts)
    except OSError as error:
        report.warnings.append(f"The evidence of this run could not be kept: {error.strerror}.")
    workspace.runs.add(report, one_line(report))


def records_of(
    runtime: SuiteRuntime, records: Collection[Record], reused: Collection[str] = ()
) -> Iterator[TestRecord]:
    """A parameter can put a secret in a test's id. Failures were masked as they came in."""
    mask = runtime.context.mask
    ids = "\n".join(record.test_id for record in records)
    has_secrets = mask(ids) != ids  # far quicker than masking each
    for record in records:
        is_a_test = record.key != WHOLE_COMMAND  # as in the summary
        test = TestRecord(
            suite=runtime.suite.name,
            test_id=mask(record.test_id) if has_secrets else record.test_id,
            file=record.file,
            result=record.result,
            passed=record.passed * is_a_test,
            failed=record.failed * is_a_test,
            skipped=record.skipped * is_a_test,
            duration_ms=round(record.duration_ms, 1),
        )
        if record.key in reused:
            test["reused"] = True
        if record.finding:
            failure = test["failure"] = failure_record(record.finding.failure)
            failure["reason"] = mask(failure["reason"])  # it may name other tests
        yield test


def _keep_evidence(workspace: Workspace, report: Report, parts: list[SuiteRun]) -> None:
    assert report.run_id
    folder = workspace.folders.of(report.run_id)
    suites, outputs = [], {}
    for part, suite in zip(parts, report.suites, strict=True):
        context = part.runtime.context
        log = f"{context.scratch.name}.log"
        if output := part.output or "\n".join(filter(None, (e.context for e in part.errors))):
            outputs[log] = output
        artifacts = [path for path in map(Path, part.artifacts) if path.is_relative_to(folder)]
        facts = part.runtime.environment.facts
        suites.append(
            SuiteManifest(
                name=suite.name,
                command=suite.test_command,
                status=suite.status,
                exit_code=suite.exit_code,
                files=part.files,
                environment={name: context.mask(value) for name, value in facts.items()},
                output=log if output else None,
                artifacts=[str(path.relative_to(folder)) for path in artifacts],
            )
        )
    manifest = Manifest(
        run_id=report.run_id,
        finished_at=moment(time.time()),
        root=report.root,
        status=report.status,
        summary=report.summary,
        changed_files=report.changed_files,
        tests=TESTS,
        suites=suites,
    )
    tests = (test for part in parts for test in records_of(part.runtime, part.records, part.reused))
    workspace.folders.keep(manifest, tests, outputs)
