"""`mouse explain` as plain lines for a terminal."""

import textwrap
from collections.abc import Iterator

from mouse.model.explanation import Explanation, Preview
from mouse.present.causes import Cause
from mouse.present.failures import cause_lines
from mouse.present.phrases import counted, listed, printable
from mouse.present.text import summary_lines

_GROUPS_SHOWN = 20


def explanation_text(explanation: Explanation) -> str:
    return printable("\n".join(_explanation_lines(explanation))).rstrip()


def preview_text(preview: Preview) -> str:
    return printable("\n".join(_preview_lines(preview)))


def _explanation_lines(explanation: Explanation) -> Iterator[str]:
    failures = {failure.test_id: failure for failure in explanation.failures}
    for first, *others in explanation.groups[:_GROUPS_SHOWN]:
        yield from filter(None, cause_lines(Cause([failures[first]])))
        if others:
            yield f"  failing the same way: {listed(others)}"
        if explanation.model and not failures[first].diagnosis:
            yield "  This answer is triage's own."
        yield ""
    if (hidden := len(explanation.groups) - _GROUPS_SHOWN) > 0:
        yield f"and {counted(hidden, 'more group')}; --json has them all"
    if not failures:
        yield "No test is known to fail."
    yield from summary_lines(explanation.diagnosis_summary)
    yield from (f"warning: {warning}" for warning in explanation.warnings)


def _preview_lines(preview: Preview) -> Iterator[str]:
    for number, request in enumerate(preview.requests, 1):
        for message in request["messages"]:
            yield f"request {number}, {message['role']}:"
            yield textwrap.indent(message["content"], "    ")
        yield ""
    yield from (f"warning: {warning}" for warning in preview.warnings)
    if preview.url:
        key = "with MOUSE_LLM_API_KEY" if preview.sends_key else "with no key"
        yield f"{counted(len(preview.requests), 'request')} would go to {preview.url}, {key}."
    yield "Nothing was sent."
