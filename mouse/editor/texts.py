"""What an editor shows. Words from the project go only where editors show plain text."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from mouse.model.feed import FeedTest, FeedUpdate, FunctionTests
from mouse.model.history import Result
from mouse.model.report import NOT_RERUN, Failure
from mouse.present.excerpts import message_lines
from mouse.present.phrases import counted, duration, listed
from mouse.present.untrusted import clipped, plain, single_line

_OUTDATED = "before the latest change"
_RESULTS: dict[Result, str] = {
    "fail": "failed",
    "flaky": "flaky",
    "pass": "passed",
    "skip": "skipped",
}
_CLASSES = {"real_failure": "", "flaky_candidate": "Flaky: ", "environment_issue": "Environment: "}
_NAME_CHARACTERS, _LINE_CHARACTERS = 120, 300
_DIAGNOSTIC_LINES, _HOVER_LINES = 6, 40


def dated(message: str, *, is_outdated: bool) -> str:
    return f"({_OUTDATED}) {message}" if is_outdated else message


def at_the_assertion(test: FeedTest, failure: Failure, others: int) -> str:
    first, *rest = _lines(failure, _DIAGNOSTIC_LINES)
    names = _name(test) + (f" and {others:,} more" if others else "")
    return "\n".join([f"{_CLASSES[failure.classification]}{first} ({names})", *rest])


def at_the_change(test: FeedTest, failure: Failure, others: int) -> str:
    names = _name(test) + (f" and {counted(others, 'more test')}" if others else "")
    return f"{_CLASSES[failure.classification]}This change breaks {names}: {_lines(failure, 1)[0]}"


def fails_here(test: FeedTest) -> str:
    return f"{_name(test)} fails here."


def hover(failure: Failure, *, is_outdated: bool) -> str:
    """What a test says is indented, so that it cannot pass for Mouse's own words."""
    heading = dated(single_line(failure.test_id), is_outdated=is_outdated)
    kind = failure.classification.replace("_", " ").capitalize()
    reason = "" if failure.classification_reason == NOT_RERUN else failure.classification_reason
    lines = [heading, *(f"    {line}" for line in _lines(failure, _HOVER_LINES)), ""]
    lines += textwrap.wrap(single_line(f"{kind}. {reason or NOT_RERUN} {failure.suggestion}"), 90)
    if retries := [f"{r.result} ({r.experiment.replace('_', ' ')})" for r in failure.retry_results]:
        lines.append(f"Run again: {listed(retries, 10)}")
    if failure.related_changes:
        lines.append(single_line(f"Changed: {listed([c.place for c in failure.related_changes])}"))
    if output := plain(failure.output).strip().splitlines()[-10:]:
        lines += "Output:", *(f"    {clipped(line, _LINE_CHARACTERS)}" for line in output)
    return "\n".join(lines)


def of_tests(tests: Sequence[FeedTest], latest: FeedUpdate) -> str:
    """A lens's title, for the tests of one definition."""
    counts = Counter(test.result for test in tests)
    results = ", ".join(f"{counts[key]:,} {word}" for key, word in _RESULTS.items() if counts[key])
    title = results.removeprefix("1 ") if len(tests) == 1 else results
    if counts.keys() != {"skip"}:
        title += f" in {duration(sum(test.duration_ms for test in tests))}"
    return f"{title}, {_OUTDATED}" if any(map(latest.is_outdated, tests)) else title


def of_function(function: FunctionTests) -> str:
    counts = {"test": function.tests, "test file": function.files}
    if not (words := [counted(count, noun) for noun, count in counts.items() if count]):
        return "runs on import" if function.runs_on_import else "no test runs this"
    failing = counted(function.failing, "test") if function.files else f"{function.failing:,}"
    return ", ".join([*words, f"{failing} failing"] if function.failing else words)


def for_a_notification(text: str) -> str:
    """VS Code makes a link of `[text](target)` there, and the target may be a command."""
    return clipped(single_line(text), _LINE_CHARACTERS).replace("](", "] (")


def _name(test: FeedTest) -> str:
    return clipped(single_line(test.names[-1] if test.names else test.test_id), _NAME_CHARACTERS)


def _lines(failure: Failure, most: int) -> list[str]:
    lines = message_lines(failure, most) or ["it failed"]
    return [clipped(single_line(line), _LINE_CHARACTERS) for line in lines]
