"""Failures as plain lines, by cause."""

import shlex
import textwrap
from collections.abc import Iterator

from mouse.model.report import NOT_RERUN, Failure
from mouse.present.causes import Cause
from mouse.present.excerpts import message_lines
from mouse.present.fitting import Detail
from mouse.present.phrases import counted, listed

IN_FULL = Detail(items=5, lines=16, names=10, width=200)
CLASS_WORDS = {
    "real_failure": "real",
    "flaky_candidate": "flaky",
    "environment_issue": "environment",
}

_ONLY_A_PLACE = ("Start at ", "Look at the change to ")  # which the lines above it have given
_LONGEST_ID = 70  # in a command


def place_of(failure: Failure) -> str:
    return f"{failure.file}:{failure.line}" if failure.line else failure.file


def origin_of(failure: Failure) -> str:
    return failure.raised_at or place_of(failure)


def age_of(cause: Cause) -> str:
    ages = {failure.is_new for failure in cause.failures}
    return "new" if ages == {True} else "still failing" if ages == {False} else ""


def details_command(failure: Failure) -> str:
    """With no argument it gives the first failure, and a long id would be cut."""
    is_usable = len(failure.test_id) <= _LONGEST_ID and failure.test_id.isprintable()
    is_usable &= not failure.test_id.startswith("-")
    return f"mouse failure {shlex.quote(failure.test_id)}" if is_usable else "mouse failure"


def cause_lines(
    cause: Cause, detail: Detail = IN_FULL, *, with_diagnosis: bool = True
) -> Iterator[str]:
    lead, count = cause.lead, len(cause.failures)
    kind, age = CLASS_WORDS[lead.classification], age_of(cause)
    aged = f" ({age})" if age else ""
    if count == 1:
        yield f"{kind}: {lead.test_id}"
        places = ", from ".join(dict.fromkeys(filter(None, (origin_of(lead), place_of(lead)))))
        yield from [f"  {(places + aged).strip()}"] if places or aged else []
    elif cause.raised_at:
        yield f"{kind}: {cause.raised_at} fails {counted(count, 'test')}{aged}"
    else:
        yield f"{kind}: {counted(count, 'test')} fail in the same way{aged}"
    yield from (f"    {line[: detail.width]}" for line in message_lines(lead, detail.lines))
    if count > 1:
        yield f"  tests: {listed([each.test_id for each in cause.failures], detail.names)}"
    if cause.changes:
        yield f"  changed: {listed([change.place for change in cause.changes])}"
    if advice := _advice(lead):
        yield textwrap.indent(advice, "  ")
    # A command that is cut short would run something else.
    if detail is IN_FULL or len(lead.rerun_command) + 4 <= detail.width:
        yield f"  $ {lead.rerun_command}"
    if with_diagnosis and (diagnosis := cause.diagnosis):
        yield f"  a language model's guess (its confidence: {diagnosis.confidence:.0%}):"
        yield from quoted(f"cause: {diagnosis.root_cause}\nsuggestion: {diagnosis.suggestion}")
        if diagnosis.fix_code:
            yield from quoted(f"proposed fix:\n{textwrap.indent(diagnosis.fix_code, '  ')}")
    yield ""


def quoted(words: str) -> Iterator[str]:
    """A model's words must not pass for Mouse's own."""
    return (f"  | {line}".rstrip() for line in words.splitlines())


def _advice(failure: Failure) -> str:
    reason = "" if failure.classification_reason == NOT_RERUN else failure.classification_reason
    suggestion = "" if failure.suggestion.startswith(_ONLY_A_PLACE) else failure.suggestion
    return f"{reason} {suggestion}".strip()
