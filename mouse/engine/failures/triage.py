"""Gives each failure of a cold run its finding, and runs what the failures kept from starting."""

from mouse.engine.failures.findings import Findings, is_ignored
from mouse.engine.failures.reruns import Rerunner
from mouse.model.outcomes import WHOLE_COMMAND, Outcome, RunResult
from mouse.model.records import Finding
from mouse.model.report import RunError
from mouse.runners.process.supervision import remainder
from mouse.triage.case import Attempt, Case, Circumstances
from mouse.triage.inquiry import investigate
from mouse.triage.judgement import hidden_by_retry

_MOST_ROUNDS = 4


class Failures:
    """For one run. `result` grows with what reruns show."""

    def __init__(
        self,
        rerunner: Rerunner,
        findings: Findings,
        result: RunResult,
        *,
        retries: int,
        afresh: bool,
    ) -> None:
        """Unless `afresh`, a failure that nothing has changed for keeps the class that it has."""
        self._rerunner = rerunner
        self._findings = findings
        self._retries = retries
        self._afresh = afresh
        self.result = result
        self.found: dict[str, Finding] = {}  # by key, also where the project's own retry passed
        runtime = rerunner.runtime
        self.runs_whole = runtime.kind.runs_whole or bool(runtime.runner.reference().runs_whole)

    async def triage(self) -> None:
        for _ in range(_MOST_ROUNDS):
            await self._classify()
            if self._adopt_from_repeats():
                continue
            self._forgive_timeouts()
            if not self._must_go_on:
                return
            rerunner = self._rerunner
            rest = remainder(rerunner.job, [o for o in self.result.outcomes if _has_run(o)])
            if not self._adopt(await rerunner.executor.run(rest, rerunner.listener)):
                break
        await self._classify()
        self._forgive_timeouts()
        if self._must_go_on:
            message = "some tests never started, since each run stopped early at a flaky test"
            hint = "fix that test, or try again with `mouse run --all`"
            self.result.errors.append(RunError(type="crash", message=f"{message}; {hint}"))

    @property
    def _must_go_on(self) -> bool:
        """Whether the run would pass, although some of its tests have not started."""
        result = self.result
        is_blocked = result.errors or not all(each.tolerated for each in self.found.values())
        return (result.stopped_early or not result.complete) and not is_blocked

    async def _classify(self) -> None:
        findings, result, context = self._findings, self.result, self._findings.context
        await context.load(result.outcomes)
        context.order = [outcome.key for outcome in result.outcomes]
        facts = Circumstances(
            outcomes=result.outcomes,
            duration_ms=result.duration_ms,
            retries=self._retries,
            seed=result.seed,
            hash_seed=result.hash_seed,
            context=context,
            runs_whole=self.runs_whole,
        )
        cases = []
        for outcome in (each for each in result.outcomes if each.key not in self.found):
            if outcome.error_info:
                case = Case(outcome, outcome.error_info, seeds=facts.seeds_of(outcome))
                if finding := self._without_reruns(case):
                    self.found[outcome.key] = finding
                else:
                    cases.append(case)
            elif outcome.hidden_error_info:
                case = Case(outcome, outcome.hidden_error_info, [Attempt("runner", outcome)])
                case.verdict = hidden_by_retry(case, context)
                self.found[outcome.key] = findings.of(case)
        await self._rerunner.perform(investigate(cases, facts), context)
        self.found |= {case.outcome.key: findings.of(case) for case in cases}
        if self._must_go_on and any(each.is_ignored for each in self.found.values()):
            # The project's own command leaves the same tests unstarted, and passes.
            result.complete, result.stopped_early = True, False

    def _without_reruns(self, case: Case) -> Finding | None:
        findings, outcome = self._findings, case.outcome
        if is_ignored(outcome, self.result):
            return findings.ignored(case)
        if outcome.key == WHOLE_COMMAND and not self._rerunner.runtime.kind.runs_whole:
            has_tests = len(self.result.outcomes) > 1
            return findings.of(case).model_copy(update={"came_before_tests": not has_tests})
        last_known = findings.context.regression(outcome)
        if last_known and last_known.is_intermittent:
            return findings.recurred(case, "it has failed again", like=last_known)
        return None if self._afresh else findings.unchanged(case)

    def _adopt_from_repeats(self) -> bool:
        repeats = self._rerunner.repeats
        adopted = [self._adopt(repeat) for repeat in repeats]
        repeats.clear()
        return any(adopted)

    def _adopt(self, later: RunResult) -> bool:
        """Takes in what the first run did not get to. False if that was nothing.

        That includes an exit code which a flaky test seemed to explain, as of a coverage threshold.
        """
        result = self.result
        was_unfinished = result.stopped_early or not result.complete
        ran = {outcome.key for outcome in result.outcomes if _has_run(outcome)}
        skipped = {outcome.key for outcome in result.outcomes} - ran
        new = [
            outcome
            for outcome in later.outcomes
            if outcome.key not in ran
            and (outcome.failed or was_unfinished)
            and (_has_run(outcome) or outcome.key not in skipped)
        ]
        result.outcomes = list({each.key: each for each in result.outcomes + new}.values())
        if was_unfinished:
            result.observations.add(later.observations)
            result.omissions = list(dict.fromkeys(result.omissions + later.omissions))
            if later.complete:
                result.complete, result.stopped_early = True, later.stopped_early
        if not any(outcome.failed for outcome in later.outcomes):
            result.errors += [error for error in later.errors if error not in result.errors]
            if later.build_status == "fail":
                result.build_status = "fail"
        return bool(new)

    def _forgive_timeouts(self) -> None:
        result = self.result
        timed_out = [
            o.key for o in result.outcomes if o.error_info and o.error_info.ending == "timed_out"
        ]
        if result.complete and all(self.found[key].tolerated for key in timed_out):
            result.errors = [error for error in result.errors if error.type != "timeout"]


def _has_run(outcome: Outcome) -> bool:
    return bool(outcome.passed or outcome.failed)
