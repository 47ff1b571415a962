"""Puts a failure, its class and its blame together."""

from dataclasses import replace

from mouse.engine.failures.context import FailureContext
from mouse.engine.failures.origin import raised_at
from mouse.engine.failures.rerun_commands import rerun_command, targets_of
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.history import Seeds
from mouse.model.jobs import Job
from mouse.model.outcomes import WHOLE_COMMAND, Outcome, RunResult
from mouse.model.records import Finding, Record
from mouse.model.report import EnvironmentIssue, Failure, FlakyCandidate, RelatedChange
from mouse.project.digests import digest_of
from mouse.runners.formats.places import Places
from mouse.triage.case import Case
from mouse.triage.categories import category_of
from mouse.triage.judgement import first_impression, intermittent
from mouse.triage.listed import is_listed

_DIFF_CHARACTERS = 8000


class Findings:
    """For one run of one suite."""

    def __init__(
        self,
        workspace: Workspace,
        runtime: SuiteRuntime,
        *,
        is_audit: bool = False,
        is_enqueued: bool = True,
        is_request: bool = False,
        since: str | None = None,
        tree: str = "",
    ) -> None:
        """A likely run is for saves that are not yet enqueued."""
        self._runtime = runtime
        self._revisions = workspace.revisions
        self._places = Places(workspace.root, workspace.root / runtime.suite.directory)
        self.revision = workspace.revisions.latest
        self._is_enqueued = is_enqueued
        self._known_flaky = workspace.settings.known_flaky
        self.context = FailureContext(
            workspace,
            runtime,
            trusts_the_graph=not is_audit,
            is_request=is_request,
            since=since,
            tree=tree,
        )
        self.job = Job()  # the one that failed

    def provisional(self, outcome: Outcome, *, with_blame: bool) -> Finding | None:
        """Blame takes milliseconds, so a failure's first event goes out without it."""
        if outcome.error_info is None:
            return None
        return self.of(Case(outcome, outcome.error_info), with_blame=with_blame)

    def may_tolerate(self, outcome: Outcome) -> bool:
        """Whether there is reason to expect that its failure will not fail the verdict."""
        record = self._runtime.store.records.get(outcome.key)
        was_tolerated = bool(record and record.finding and record.finding.tolerated)
        return was_tolerated or is_listed(outcome.test_id, self._known_flaky)

    async def provisional_records(self, result: RunResult) -> list[Record]:
        """Of a likely run."""
        await self.context.load(result.outcomes, for_triage=False)
        records = []
        for outcome in result.outcomes:
            finding = self.provisional(outcome, with_blame=True)
            if finding:
                finding.seeds = Seeds(result.seed, result.hash_seed)
                finding.tolerated = finding.is_ignored = is_ignored(outcome, result)
            records.append(self.record(outcome, finding))
        return records

    def of(self, case: Case, *, with_blame: bool = True) -> Finding:
        outcome, error_info = case.outcome, case.error_info
        verdict = case.verdict or first_impression(case, self.context)
        category = category_of(error_info)
        if verdict.pattern and category in ("assertion", "error"):
            category = "flaky"
        related = self.context.blame.related(outcome) if with_blame else []
        if not related and (verdict.is_intermittent or verdict.follows_others):
            related = self.context.recently_related(outcome)
        if not related and verdict.follows_others and (file := case.past.product_edit):
            related = [RelatedChange(file=file, line=None)]
        suggestion = verdict.suggestion
        if related and verdict.classification == "real_failure":
            suggestion = f"Look at the change to {related[0].place} first."
        signature = case.signature
        tests = targets_of(self.job) if verdict.needs_others else [outcome.target]
        seeds = case.seeds if case.may_depend_on_hashes else case.seeds._replace(hash=None)
        # An earlier test's set-up, or the machine, can explain a later pass.
        is_explained = verdict.issue or (verdict.pattern == "order_dependent")
        is_regression = case.past.is_new and case.has_recurred and not is_explained
        wants_chain = related and self._is_enqueued
        origin = raised_at(outcome, error_info, self._places)
        # One `raise` is one cause, whatever its messages. A shared helper's assertion is not.
        is_elsewhere = origin and not origin.startswith(f"{outcome.file}:")
        cause = verdict.issue or (origin if is_elsewhere and category != "assertion" else signature)
        finding = Finding(
            failure=Failure(
                test_id=outcome.test_id,
                test_name=outcome.name,
                suite=self._runtime.suite.name,
                file=outcome.file,
                line=error_info.line or outcome.line,
                rerun_command=rerun_command(self._runtime, tests, seeds),
                error_message=error_info.message,
                stack_trace=error_info.stack_trace,
                raised_at=origin,
                diff=error_info.diff[:_DIFF_CHARACTERS],
                output=error_info.output,
                classification=verdict.classification,
                classification_reason=verdict.reason,
                confidence=verdict.confidence,
                category=category,
                retry_results=case.retry_results,
                related_changes=related,
                is_new=self._is_new(case, with_history=with_blame),
                suggestion=suggestion,
                artifacts=outcome.artifacts,
                group=digest_of(ascii(cause).encode())[:12],
                import_chain=self.context.blame.path_to(outcome.file, related)
                if wants_chain
                else [],
            ),
            signature=signature,
            manner=case.manner,
            revision=self.revision,
            frames=error_info.frames,
            tolerated=verdict.tolerated,
            fails_alone=verdict.fails_alone,
            missing_program=verdict.missing_program,
            follows_others=verdict.follows_others,
            seeds=case.seeds,
            is_regression=is_regression and not verdict.tolerated,
            is_intermittent=verdict.is_intermittent,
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

    def ignored(self, case: Case) -> Finding:
        verdict = first_impression(case, self.context)
        reason = "The project's own command ignores test failures, so it was not run again."
        case.verdict = replace(verdict, reason=reason, tolerated=True, fails_alone=True)
        return self.of(case).model_copy(update={"is_ignored": True})

    def recurred(self, case: Case, proof: str, *, like: Finding | None) -> Finding:
        """For a failure that came with an edit, has passed since, and has now failed again."""
        if like and like.is_intermittent and like.seeds == case.seeds and not like.passes:
            is_the_same = (like.signature, like.frames) == (case.signature, case.error_info.frames)
            if is_the_same:
                failure = like.failure.model_copy(update={"is_new": self._is_new(case)})
                renewed = {"revision": self.revision, "was_disturbed": False}
                return like.model_copy(update={"failure": failure, **renewed})
        case.past, case.has_recurred = self.context.past(case.outcome), True
        fails_alone = bool(like and like.fails_alone)
        verdict = intermittent(case, self.context, proof)
        case.verdict = replace(verdict, fails_alone=fails_alone, needs_others=not fails_alone)
        return self.of(case).model_copy(update={"is_regression": True})

    def unchanged(self, case: Case) -> Finding | None:
        """The last finding, if the test has failed in the same way and nothing has changed for it."""
        record = self._runtime.store.records.get(case.outcome.key)
        earlier = record.finding if record else None
        if (
            earlier is None
            or earlier.tolerated
            or earlier.issue
            or not earlier.failure.retry_results
            or (earlier.signature, earlier.frames) != (case.signature, case.error_info.frames)
            or not self.context.blame.edits_since(earlier.revision)  # the environment changed, then
            or self.context.blame.is_reached(case.outcome.file, earlier.revision)
        ):
            return None
        failure = earlier.failure.model_copy(update={"is_new": self._is_new(case)})
        renewed = {"revision": self.revision, "passes": 0, "was_disturbed": False}
        return earlier.model_copy(update={"failure": failure, **renewed})

    def record(self, outcome: Outcome, finding: Finding | None) -> Record:
        passed_at = self.context.blame.base_of(outcome) if outcome.failed else self.revision
        return Record.of(outcome, finding, passed_at)

    def _is_new(self, case: Case, *, with_history: bool = True) -> bool | None:
        store, outcome = self._runtime.store, case.outcome
        if record := store.records.get(outcome.key):
            finding = record.finding
            if finding and (finding.was_disturbed or self._is_of_these_files(finding)):
                return finding.failure.is_new
            if finding and finding.signature != case.signature and finding.manner != case.manner:
                return True  # it was failing, but not like this
            return not (record.is_blocking or (finding and finding.is_ignored))
        if outcome.key == WHOLE_COMMAND and store.state.attempted_at >= 0:
            return True  # a failure of it would have stood until it passed
        if with_history and (seen := next(self.context.blame.earlier(outcome.key), None)):
            return seen[1].has_passed or seen[1].result == "skip"
        return True if store.state.attempted_at >= 0 else None

    def _is_of_these_files(self, finding: Finding) -> bool:
        """Revisions also advance with no save, as when a run is asked for again."""
        revisions, then = self._revisions, finding.revision
        return self._is_enqueued and (
            then == self.revision
            or (revisions.remembers(then) and not revisions.changes_after(then, self.revision))
        )


def is_ignored(outcome: Outcome, result: RunResult) -> bool:
    """A crash or a hang never is: the project's own command would not get past it."""
    is_ordinary = bool(outcome.error_info and outcome.error_info.ending == "raised")
    return result.failures_ignored and is_ordinary and outcome.key != WHOLE_COMMAND


def in_doubt(record: Record) -> Record:
    """Files changed under its experiments, so a pass there may be somebody's fix."""
    if not (record.failed and record.finding):
        return record
    finding = record.finding.model_copy(update={"was_disturbed": True})
    if not finding.flaky or finding.passes:
        return replace(record, finding=finding)
    failure = finding.failure.model_copy(
        update={
            "classification": "real_failure",
            "classification_reason": "It failed, and files changed before it could be tried again.",
            "confidence": 0.6,
            "category": finding.failure.category.replace("flaky", "error"),
            "suggestion": "Wait for the next verdict.",
        }
    )
    doubted = {"failure": failure, "flaky": None, "tolerated": False, "fails_alone": False}
    doubted |= {"is_intermittent": False, "follows_others": False}
    return replace(record, finding=finding.model_copy(update=doubted))
