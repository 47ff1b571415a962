"""Puts a failure, its class and its blame together."""

from mouse.engine.bench import Bench
from mouse.engine.workspace import Workspace
from mouse.model.outcomes import Outcome
from mouse.model.records import Finding, Record
from mouse.model.report import EnvironmentIssue, Failure, FlakyCandidate, RelatedChange
from mouse.triage.case import Case
from mouse.triage.categories import category_of
from mouse.triage.inquiry import first_impression


class Findings:
    """For one run of one suite."""

    def __init__(self, workspace: Workspace, bench: Bench) -> None:
        self._workspace = workspace
        self._bench = bench

    def is_own_module(self, name: str) -> bool:
        """The project has it, or had it until a change."""
        past = self._workspace.ledger.changes_after(0)
        paths = [*self._workspace.files.digests, *self._workspace.booked, *past]
        return any(f"/{name}.py" in f"/{path}" or f"/{name}/" in f"/{path}" for path in paths)

    def provisional(self, outcome: Outcome) -> Finding | None:
        return self.of(Case(outcome, outcome.fault)) if outcome.fault else None

    def of(self, case: Case, related: list[RelatedChange] | None = None) -> Finding:
        outcome, fault = case.outcome, case.fault
        verdict = case.verdict or first_impression(case, self.is_own_module)
        is_flaky = verdict.classification == "flaky_candidate"
        category = category_of(fault)
        finding = Finding(
            failure=Failure(
                test_id=outcome.test_id,
                test_name=outcome.name,
                suite=self._bench.suite.name,
                file=outcome.file,
                line=fault.line or outcome.line,
                rerun_command=self._bench.runner.rerun_command([outcome.target]),
                error_message=fault.message,
                stack_trace=fault.stack_trace,
                output=fault.output,
                classification=verdict.classification,
                classification_reason=verdict.reason,
                confidence=verdict.confidence,
                category="flaky" if is_flaky and category in ("assertion", "error") else category,
                retry_results=case.retries,
                related_changes=related or [],
                suggestion=verdict.suggestion,
            ),
            signature=case.signature,
            frames=fault.frames,
            tolerated=verdict.tolerated,
            fails_alone=verdict.fails_alone,
        )
        if verdict.pattern:
            finding.flaky = FlakyCandidate(
                test_id=outcome.test_id,
                test_name=outcome.name,
                file=outcome.file,
                pattern=verdict.pattern,
                evidence=verdict.reason,
            )
        if verdict.issue:
            finding.issue = EnvironmentIssue(
                issue=verdict.issue, impact="", suggestion=verdict.suggestion
            )
        return finding

    def record(self, outcome: Outcome, finding: Finding | None, tick: int) -> Record:
        earlier = self._bench.account.records.get(outcome.key)
        passed_at = earlier.passed_at if earlier else None
        return Record.of(outcome, finding, passed_at if outcome.failed else tick)
