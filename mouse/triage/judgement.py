"""From evidence to a class: the environment, then experiments, then history.

Where the evidence is thin the answer is "real": calling a real failure flaky is the worst mistake.
"""

from dataclasses import replace

from mouse.model.outcomes import WHOLE_COMMAND
from mouse.model.report import NOT_RERUN
from mouse.triage import environment, patterns
from mouse.triage.case import Case, Context, Verdict
from mouse.triage.repeats import RERUNS


def first_impression(case: Case, context: Context) -> Verdict:
    """The class that needs neither an experiment nor history."""
    if case.error_info.is_static:
        # Not `fails_alone`, by which a later pass on the same files would show it to be flaky.
        verdict = _real(case, "A check reports it, so it was not run again.", 0.99)
        return replace(verdict, is_worth_retrying=False)
    if found := environment.diagnose(case.error_info, context.is_own_module, context.installer):
        return found
    if case.error_info.phase == "collect":
        verdict = _real(case, "The file fails to load.", 0.95, fails_alone=True)
        # Two files of one name collide only when both are loaded.
        collides = "import file mismatch" in case.error_info.message
        return replace(verdict, is_worth_retrying=False, fails_alone=not collides)
    if any("Unraisable" in cause.types[0] for cause in case.error_info.causes):
        # It lands on another test in each run, so a pass on a retry would prove nothing.
        reason = "An object raised as it was collected; this test only happened to be running."
        advice = "Close what the message names, where it was opened."
        return replace(_real(case, reason, 0.8), suggestion=advice, is_worth_retrying=False)
    if case.outcome.key == WHOLE_COMMAND and case.error_info.ending == "raised":
        verdict = _real(case, "The command fails, and no failing test explains that.", 0.9)
        return replace(verdict, suggestion="Run it, and read its output.")
    return _real(case, NOT_RERUN, 0.6)


def judge(case: Case, context: Context) -> Verdict:
    first = case.verdict or first_impression(case, context)
    if case.passes_locally:
        return _of_the_worker(case)
    if first.issue and not case.has_passed:
        return replace(first, fails_alone=first.fails_alone or bool(case.attempts))
    if not first.is_worth_retrying and case.error_info.phase != "collect":
        return first
    if case.has_passed:
        return _after_a_pass(case, context)
    if failures := case.failures("alone"):
        times = "again" if failures == 1 else f"{failures} more times"
        first = _real(case, f"It failed {times}, alone in a fresh process.", 0.95, fails_alone=True)
    elif case.failures("same_order"):
        first = _real(
            case, "It failed again when the command was run again.", 0.9, fails_alone=True
        )
    return _with_history(case, context, first)


def like(case: Case, model: Case) -> Verdict:
    """For a test that was not run again, because one that fails in the same way was."""
    assert case.verdict and model.verdict
    if case.verdict.classification != model.verdict.classification:
        return case.verdict
    if case.verdict.classification == "flaky_candidate":
        return case.verdict
    if case.verdict.issue:
        return replace(case.verdict, fails_alone=True)
    reason = f"It fails like {model.outcome.test_id}, which failed again alone."
    return replace(case.verdict, reason=reason, confidence=0.85)


def like_a_victim(case: Case, model: Case) -> Verdict:
    """It keeps its class, but running it alone would probably not show the failure."""
    assert case.verdict
    if case.verdict.classification != "real_failure":
        return replace(case.verdict, needs_others=True)
    reason = f"It fails like {model.outcome.test_id}, which fails only among other tests."
    return replace(case.verdict, reason=reason, needs_others=True)


def hidden_by_retry(case: Case, context: Context) -> Verdict:
    proof = "It failed, and then passed in the project's own retry."
    return _flaky(case, context, proof, tolerated=True)


def intermittent(case: Case, context: Context, proof: str) -> Verdict:
    verdict = _flaky(case, context, f"It has been intermittent since this change: {proof}.")
    advice = f"It clears after an edit that reaches it, or {RERUNS} passes in a row."
    return replace(verdict, suggestion=f"{verdict.suggestion} {advice}", is_intermittent=True)


def _of_the_worker(case: Case) -> Verdict:
    host = case.outcome.host
    return Verdict(
        classification="environment_issue",
        reason=f"It fails on the cluster's worker {host}, and passes on this machine.",
        confidence=0.85,
        issue=f"Tests fail only on the worker {host}",
        suggestion="Give that worker what it lacks, such as a service or a secret, or stop it.",
    )


def _after_a_pass(case: Case, context: Context) -> Verdict:
    past = case.past
    if past.was_edited and not past.is_listed:
        if past.flaky_manners and case.manner not in past.flaky_manners:
            reason = "It is known to be flaky, but since an edit it fails in a new way."
            return _real(case, reason, 0.7)
        if case.only_passed_late:
            verdict = _real(case, "Since an edit, it passes only when it is given more time.", 0.85)
            advice = "Find what has slowed it, or raise the suite's timeout."
            return replace(verdict, suggestion=advice)
    if case.competitor or case.passed("same_order"):
        return _after_a_pass_in_the_same_job(case, context)
    if case.error_info.ending == "timed_out":
        verdict = _real(case, "It passes alone, but the suite runs out of time again.", 0.7)
        advice = "Raise the suite's timeout, or find what has slowed it."
        return replace(verdict, suggestion=advice, needs_others=True)
    if case.depends_on_seeds:
        return _seed_dependent(case)
    if case.failures("alone") or not case.failures("same_order"):
        if past.is_new and case.has_recurred:
            return intermittent(case, context, "it has both passed and failed alone")
        return _flaky(case, context, "It has both passed and failed alone, with nothing changed.")
    return _depends_on_others(case)


def _after_a_pass_in_the_same_job(case: Case, context: Context) -> Verdict:
    past = case.past
    if past.is_new and case.has_recurred:
        failures = 1 + sum(bool(attempt.outcome.failed) for attempt in case.attempts)
        proof = f"it failed in {failures} of {1 + len(case.attempts)} runs"
        proof += f", and {case.competitor} in another" if case.competitor else ""
        proof += ", and in an earlier one" if past.has_failed_since else ""
        return replace(intermittent(case, context, proof), needs_others=not case.failures("alone"))
    if case.competitor:
        return _fails_alternately(case)
    proof = "It failed, and then passed when the same order was run again."
    if past.is_listed:
        proof = "It failed, and then passed in a rerun; `known_flaky` lists it."
    elif not past.flaky_manners:
        proof += " This is new: its history was clean."
    return _flaky(case, context, proof, tolerated=True)


def _fails_alternately(case: Case) -> Verdict:
    reason = f"It passed in a rerun, but every rerun had a failure, such as {case.competitor}."
    advice = "Look for a file, port or database that these tests share."
    return replace(_real(case, reason, 0.7), suggestion=advice, needs_others=True)


def _seed_dependent(case: Case) -> Verdict:
    if case.depends_on_hashes:
        seed = f"the hash seed {case.seeds.hash}"
        advice = "Look for code that relies on the order of a set, and sort it."
    else:
        seed = f"the random seed {case.seeds.random}"
        advice = f"Run it with {seed}, and fix the case that this finds."
    reason = f"Alone, it fails with {seed} and passes with another."
    if case.past.is_new:
        reason = f"It has been intermittent since this change. {reason}"
    return Verdict(
        classification="flaky_candidate",
        reason=reason,
        confidence=0.9,
        suggestion=advice,
        pattern="random_seed",
        is_intermittent=case.past.is_new,
    )


def _depends_on_others(case: Case) -> Verdict:
    """It passes alone, and fails whenever its job is repeated."""
    confidence = 0.9 if case.failures("same_order") > 1 else 0.8
    if case.passes_serially:
        reason = "It fails again in the same run, but passes when the tests run one at a time."
        advice = "Look for what parallel tests share, or what differs between workers."
        return replace(_real(case, reason, confidence), suggestion=advice, needs_others=True)
    if file := case.past.product_edit:
        reason = f"Since the change to {file}, it fails after other tests, though it passes alone."
        return replace(_real(case, reason, confidence), needs_others=True, follows_others=True)
    return Verdict(
        classification="flaky_candidate",
        reason="It passes alone, and fails again after the same tests.",
        confidence=confidence,
        suggestion="Look for state that an earlier test leaves behind.",
        pattern="order_dependent",
        needs_others=True,
        follows_others=True,
    )


def _with_history(case: Case, context: Context, so_far: Verdict) -> Verdict:
    past = case.past
    if past.passed_on_same_inputs and past.passed_after_other_tests and case.attempts:
        return Verdict(
            classification="flaky_candidate",
            reason="It fails alone, but passed on the same inputs when other tests ran before it.",
            confidence=0.7,
            suggestion="Look for set-up that only another test does.",
            pattern="order_dependent",
            fails_alone=True,
        )
    if past.passed_on_same_inputs and past.is_new and case.has_recurred:
        proof = "it has passed before on exactly these inputs"
        return replace(intermittent(case, context, proof), fails_alone=so_far.fails_alone)
    if past.passed_on_same_inputs:
        verdict = _flaky(case, context, "It has passed before on exactly these inputs.")
        return replace(verdict, confidence=0.7, fails_alone=so_far.fails_alone)
    if past.passed_elsewhere:
        return Verdict(
            classification="environment_issue",
            reason=f"The same files passed in another environment: {past.passed_elsewhere}.",
            confidence=0.8,
            issue=f"Tests fail only in this environment ({past.passed_elsewhere})",
            suggestion="Go back to that environment, or make the code work in this one.",
            fails_alone=so_far.fails_alone,
        )
    if past.flaky_manners and past.was_edited and case.attempts:
        return replace(
            so_far,
            reason=f"It is known to be flaky, but since an edit it fails every time. {so_far.reason}",
        )
    if len(case.messages) > 1:
        varies = "Its message differs between attempts, so something in it varies too."
        return replace(so_far, reason=f"{so_far.reason} {varies}", confidence=0.75)
    return so_far


def _flaky(case: Case, context: Context, proof: str, *, tolerated: bool = False) -> Verdict:
    diagnosis = patterns.explain(case, context.sources(case.outcome))
    return Verdict(
        classification="flaky_candidate",
        reason=f"{proof} {diagnosis.evidence}".strip(),
        confidence=diagnosis.confidence,
        suggestion=diagnosis.suggestion,
        pattern=diagnosis.pattern,
        tolerated=tolerated,
    )


def _real(case: Case, reason: str, confidence: float, *, fails_alone: bool = False) -> Verdict:
    error_info = case.error_info
    place = error_info.frames[-1] if error_info.frames else case.outcome.file or "its output"
    advice = {
        "timed_out": f"Find what it waits for, at {place}.",
        "crashed": "Run it alone to see what ends its process.",
        "raised": f"Start at {place}.",
    }
    return Verdict(
        classification="real_failure",
        reason=reason,
        confidence=confidence,
        suggestion=advice[error_info.ending],
        fails_alone=fails_alone,
    )
