"""From evidence to a class: the environment, then experiments, then history.

Where the evidence is thin the answer is "real": calling a real failure flaky is the worst mistake.
"""

from dataclasses import replace

from mouse.triage import environment, patterns
from mouse.triage.case import Case, Past, Verdict, Witness


def first_impression(case: Case, witness: Witness) -> Verdict:
    """The class that needs neither an experiment nor history."""
    if found := environment.diagnose(case.fault, witness.is_own_module):
        return found
    if case.fault.phase == "collect":
        verdict = _real(case, "The file fails to load.", 0.95, fails_alone=True)
        # Two files of one name collide only when both are loaded.
        collides = "import file mismatch" in case.fault.message
        return replace(verdict, is_worth_retrying=False, fails_alone=not collides)
    if any("Unraisable" in cause.types[0] for cause in case.fault.causes):
        # It lands on another test in each run, so a pass on a retry would prove nothing.
        reason = "An object raised as it was collected; this test only happened to be running."
        advice = "Close what the message names, where it was opened."
        return replace(_real(case, reason, 0.8), suggestion=advice, is_worth_retrying=False)
    return _real(case, "Nothing points to the environment; it has not been run again.", 0.6)


def judge(case: Case, witness: Witness, seed: int | None) -> Verdict:
    first = case.verdict or first_impression(case, witness)
    has_passed = any(not attempt.outcome.failed for attempt in case.attempts)
    if first.issue and not has_passed:
        return replace(first, fails_alone=first.fails_alone or bool(case.attempts))
    if not first.is_worth_retrying and case.fault.phase != "collect":
        return first
    past = witness.past(case.outcome)
    if has_passed:
        return _after_a_pass(case, witness, past, seed)
    if failures := case.failures("alone"):
        times = "again" if failures == 1 else f"{failures} more times"
        first = _real(case, f"It failed {times}, alone in a fresh process.", 0.95, fails_alone=True)
    elif case.failures("same_order"):
        first = _real(
            case, "It failed again when the command was run again.", 0.9, fails_alone=True
        )
    return _in_the_light_of(past, case, witness, first)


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


def hidden_by_retry(case: Case, witness: Witness) -> Verdict:
    proof = "It failed, and then passed in the project's own retry."
    return _flaky(case, witness, proof, tolerated=True)


def _after_a_pass(case: Case, witness: Witness, past: Past, seed: int | None) -> Verdict:
    if past.was_edited and past.flaky_manners and case.manner not in past.flaky_manners:
        return _real(case, "It is known to be flaky, but since an edit it fails in a new way.", 0.7)
    if past.was_edited and case.only_passed_late:
        verdict = _real(case, "Since an edit, it passes only when it is given more time.", 0.85)
        return replace(verdict, suggestion="Find what has slowed it, or raise the suite's timeout.")
    if case.passed("same_order"):
        is_new = "" if past.flaky_manners else " This is new: its history was clean."
        proof = f"It failed, and then passed when the same order was run again.{is_new}"
        return _flaky(case, witness, proof, tolerated=True)
    if case.fault.ending == "timed_out":
        verdict = _real(case, "It passes alone, but the suite runs out of time again.", 0.7)
        return replace(verdict, suggestion="Raise the suite's timeout, or find what has slowed it.")
    if case.failures("same_seed"):
        return Verdict(
            classification="flaky_candidate",
            reason=f"Alone, it fails with the random seed {seed} and passes with another.",
            confidence=0.9,
            suggestion=f"Run it with the seed {seed}, and mend the case that this finds.",
            pattern="random_seed",
        )
    if case.failures("alone") or not case.failures("same_order"):
        return _flaky(case, witness, "It has both passed and failed alone, with nothing changed.")
    return Verdict(
        classification="flaky_candidate",
        reason="It passes alone, and fails again after the same tests.",
        confidence=0.9 if case.failures("same_order") > 1 else 0.8,
        suggestion="Look for state that an earlier test leaves behind.",
        pattern="order_dependent",
    )


def _in_the_light_of(past: Past, case: Case, witness: Witness, so_far: Verdict) -> Verdict:
    if past.passed_on_same_inputs and past.passed_in_other_company and case.attempts:
        return Verdict(
            classification="flaky_candidate",
            reason="It fails alone, but passed on the same inputs when other tests ran before it.",
            confidence=0.7,
            suggestion="Look for set-up that only another test does.",
            pattern="order_dependent",
            fails_alone=True,
        )
    if past.passed_on_same_inputs:
        verdict = _flaky(case, witness, "It has passed before on exactly these inputs.")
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


def _flaky(case: Case, witness: Witness, proof: str, *, tolerated: bool = False) -> Verdict:
    diagnosis = patterns.explain(case, witness.sources(case.outcome))
    return Verdict(
        classification="flaky_candidate",
        reason=f"{proof} {diagnosis.evidence}".strip(),
        confidence=diagnosis.confidence,
        suggestion=diagnosis.suggestion,
        pattern=diagnosis.pattern,
        tolerated=tolerated,
    )


def _real(case: Case, reason: str, confidence: float, *, fails_alone: bool = False) -> Verdict:
    fault = case.fault
    place = fault.frames[-1] if fault.frames else case.outcome.file or "its output"
    advice = {
        "timed_out": f"Find what it waits for, at {place}.",
        "crashed": "Run it alone to see what ends its process.",
        "raised": f"Start at {place}.",
    }
    return Verdict(
        classification="real_failure",
        reason=reason,
        confidence=confidence,
        suggestion=advice[fault.ending],
        fails_alone=fails_alone,
    )
