"""What go's output says about a failed test or build."""

import difflib
import re
import textwrap

from mouse.model.outcomes import ErrorInfo, Outcome
from mouse.model.report import ErrorType, RunError
from mouse.runners.formats.places import Places
from mouse.runners.formats.system_errors import causes_of
from mouse.runners.process.transcript import MAX_TEST_OUTPUT

_FRAMING = re.compile(r"^(=== (RUN|PAUSE|CONT|NAME) | *--- (FAIL|PASS|SKIP): ).*\n?", re.M)
_ENTRY = re.compile(r"^ {4,}(\S[^\n]*?\.go):(\d+):[ \n]", re.M)
DEATH = re.compile(r"^(?:panic: |fatal error: |SIG[A-Z]+: ).*", re.M)
_TESTIFY_FIELD = re.compile(r"^\s*(Error Trace|Error|Test|Messages): *\t", re.M)
_SECTION = re.compile(r"^(\w+):[ \t]*\n", re.M)
_RACE = "WARNING: DATA RACE"
_RACE_IN_A_TEST = "race detected during execution of test"
_LONGEST_MESSAGE = 4000
_MOST_LINES = 1000  # to compare
_MISSING = {
    re.compile(r"no required module provides package ([^\s;:]+)"): "go get {0}",
    re.compile(r"missing go\.sum entry|updates to go\.mod needed"): "go mod tidy",
    re.compile(r"module lookup disabled by GOPROXY=off"): "go mod download",
    re.compile(r"inconsistent vendoring"): "go mod vendor",
}


def error_in(output: str, file: str, places: Places, *, otherwise: str) -> ErrorInfo:
    """Go does not mark which entries are failures, so the last is taken to be the one."""
    output = _FRAMING.sub("", output)
    entries = list(_ENTRY.finditer(output))
    trace, kind = "", "AssertionError"
    if death := DEATH.search(output):
        message, trace, kind = (
            death[0].partition(" [recovered")[0],
            output[death.start() :],
            "Panic",
        )
    elif _RACE in output:
        message, trace, kind = "a data race was detected", output[output.index(_RACE) :], "DataRace"
    elif entries:
        first, _, rest = output[entries[-1].end() :].partition("\n")
        message = f"{first.strip()}\n{textwrap.dedent(rest)}"
        message, trace = _from_testify(message) or (message, "")
    else:
        message = output
    diff = _diff_of_got_and_want(message)
    message = message.strip()[:_LONGEST_MESSAGE] or otherwise
    logged = "\n".join(each[0] for each in reversed(entries[-20:]))
    frames = places.in_text(trace) or places.in_text(logged)
    is_timeout = message.startswith("panic: test timed out after")
    return ErrorInfo(
        message=message,
        diff=diff,
        stack_trace=trace[:MAX_TEST_OUTPUT],
        output=output[-MAX_TEST_OUTPUT:],
        line=next((line for path, line in frames if path == file), None),
        frames=[f"{path}:{line}" for path, line in reversed(frames)],
        ending="timed_out" if is_timeout else "raised",
        causes=causes_of(message, otherwise=kind),
    )


def _diff_of_got_and_want(message: str) -> str:
    """By convention, a test of long text prints each version under such a heading."""
    _, *parts = _SECTION.split(message[:MAX_TEST_OUTPUT])
    texts = {name.lower(): text for name, text in zip(parts[::2], parts[1::2], strict=True)}
    if not texts.keys() >= {"got", "want"}:
        return ""
    want, got = (texts[name].strip("\n").splitlines()[:_MOST_LINES] for name in ("want", "got"))
    return "\n".join(difflib.unified_diff(want, got, "want", "got", n=1, lineterm=""))


def _from_testify(entry: str) -> tuple[str, str] | None:
    """The message and the trace of an entry that is testify's table, whose first row is a path."""
    _, *parts = _TESTIFY_FIELD.split(entry)
    fields = {
        name: re.sub(r"\n[ \t]*? \t", "\n", text).strip()
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }
    if not fields.keys() >= {"Error Trace", "Error"}:
        return None
    summary, _, diff = fields["Error"].partition("\n\n")
    first, *values = (" ".join(line.split()) for line in summary.splitlines() or [""])
    lines = [f"{first} {', '.join(values)}"] if first.endswith(":") else [summary]
    lines += [fields.get("Messages", ""), diff]
    return "\n".join(filter(None, lines)), fields["Error Trace"]


def is_data_race(outcome: Outcome) -> bool:
    output = outcome.error_info.output if outcome.error_info else ""
    return _RACE in output or _RACE_IN_A_TEST in output


def errors_in(output: str, places: Places) -> list[RunError]:
    """Why go could not list or build the packages."""
    for words, command in _MISSING.items():
        if found := words.search(output):
            advice = command.format(*found.groups())
            message = f"a dependency is not installed ({found[0]}); run `{advice}`"
            file, line = next(iter(places.in_text(output)), (None, None))
            # Only what go.mod asks for is surely the machine's lack, and no slip in the code.
            kind: ErrorType = "command_not_found" if "download" in advice else "build_failure"
            return [RunError(type=kind, message=message, context=output, file=file, line=line)]
    said = [line for line in output.splitlines() if line.strip() and not line.startswith("#")]
    return places.build_errors(output, otherwise=" ".join(said[:2]) or "go could not build it")
