"""A test's result as TAP and JUnit XML give it, and its outcome."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from mouse.model.outcomes import Cause, ErrorInfo, Outcome
from mouse.runners.formats.places import Places
from mouse.runners.process.transcript import MAX_TEST_OUTPUT

_LONGEST_NAME = 1000
_ERROR_TYPE = re.compile(r"[\w.:$]{0,200}(?:Error|Exception)\b")


@dataclass(kw_only=True)
class Result:
    name: str
    verdict: Literal["passed", "failed", "skipped"]
    group: str = ""  # its class, or the tests that it is nested in
    file: str = ""
    line: int | None = None
    duration_ms: float = 0
    error_type: str = ""
    message: str = ""
    trace: str = ""
    output: str = ""
    was_retried: bool = False  # it passed, after the failure that is described


class Outcomes:
    """For a command that is always run whole, so that order can tell duplicates apart."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._seen: Counter[str] = Counter()

    def of(self, result: Result) -> Outcome:
        name = " > ".join(filter(None, (result.group, result.name)))[:_LONGEST_NAME]
        number, self._seen[name] = self._seen[name], self._seen[name] + 1
        has_error = result.verdict == "failed" or result.was_retried
        frames = self._places.in_text(f"{result.trace}\n{result.message}") if has_error else []
        file = (result.file and self._places.file(result.file)) or (frames[0][0] if frames else "")
        error_info = _error_info(result, file, frames) if has_error else None
        return Outcome(
            test_id=f"{name} ({number + 1})" if number else name,
            key=f"::{name}#{number}",  # with no file, which only a failure may name
            file=file,
            name=result.name[:_LONGEST_NAME],
            line=result.line,
            passed=result.verdict == "passed",
            failed=result.verdict == "failed",
            skipped=result.verdict == "skipped",
            duration_ms=result.duration_ms,
            error_info=None if result.was_retried else error_info,
            hidden_error_info=error_info if result.was_retried else None,
        )


def _error_info(result: Result, file: str, frames: list[tuple[str, int]]) -> ErrorInfo:
    message = (result.message or result.trace.strip() or f"{result.name} failed")[:MAX_TEST_OUTPUT]
    named = _ERROR_TYPE.match(message)
    error_type = result.error_type or (named[0] if named else "AssertionError")
    return ErrorInfo(
        message=message,
        stack_trace=result.trace[:MAX_TEST_OUTPUT],
        output=result.output[-MAX_TEST_OUTPUT:],
        line=next((line for path, line in frames if path == file), None),
        frames=[f"{path}:{line}" for path, line in reversed(frames)],
        causes=[Cause(types=[error_type], message=message)],
    )
