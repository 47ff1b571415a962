"""Puts a runner's crash, hang or unexplained exit into words, as an outcome or an error."""

import re
import signal
from typing import Literal

from mouse.model.outcomes import WHOLE_COMMAND, ErrorInfo, Outcome, Target
from mouse.model.report import RunError
from mouse.runners.process.attempt import Attempt
from mouse.runners.process.transcript import without_colour

_STACK_FRAME = re.compile(r"(from|at) .*:\d+")  # as Ruby, Node and Java print them
_LAST_LINES = 10
_LOST_THE_LINK = 86  # a probe's exit code


def command_failure(command: str, message: str, attempt: Attempt) -> Outcome:
    lines = list(map(without_colour, attempt.output().splitlines()))
    last_lines = list(filter(str.strip, lines))[-_LAST_LINES:]
    error_info = ErrorInfo(message="\n".join([message, *last_lines]), output="\n".join(lines))
    return Outcome(
        test_id=command, key=WHOLE_COMMAND, file="", name=command, failed=1, error_info=error_info
    )


def unfinished_of(attempt: Attempt) -> list[Outcome]:
    """The tests, or the file, that the process was busy with when it ended."""
    busy: list[Target] = list((attempt.progress.running or attempt.progress.loading).values())
    if not busy:
        return []
    where = attempt.progress.interruption or ErrorInfo(message="")
    culprit = "the test" if attempt.progress.running else "loading the file"
    ending: Literal["timed_out", "crashed"] = "crashed"
    if attempt.timed_out_after_s is not None:
        ending, message = "timed_out", f"hung: still running after {attempt.timed_out_after_s:g} s"
    elif where.message:
        message = f"{culprit} ended the run: {where.message}"
    else:
        message = f"{culprit} ended its process: {ending_of(attempt)}"
    error_info = ErrorInfo(
        message=message,
        stack_trace=where.stack_trace,
        line=where.line,
        frames=where.frames,
        output=attempt.output(),
        ending=ending,
        phase="call" if attempt.progress.running else "collect",
    )
    return [
        attempt.progress.failing.get(test.test_id)
        or Outcome(
            test_id=test.test_id,
            key=test.key,
            file=test.file,
            name=test.test_id.rpartition("::")[2],
            failed=1,
            error_info=error_info,
        )
        for test in busy
    ]


def ending_of(attempt: Attempt) -> str:
    code = attempt.exit_code
    if code is None:
        return "the runner died"
    if code < 0:
        return f"the runner was killed by signal {-code} ({signal.strsignal(-code)})"
    if code == _LOST_THE_LINK:
        return f"the runner exited with code {code}, as when its descriptor to Mouse is closed"
    return f"the runner exited with code {code}"


def run_error(attempt: Attempt, kind: Literal["timeout", "crash"], message: str) -> RunError:
    lines = [without_colour(line).strip() for line in attempt.output().splitlines() if line.strip()]
    if kind == "timeout":
        message = f"the suite was {message}; fix what hangs, or raise its `timeout`"
        return RunError(type=kind, message=message, context=", ".join(attempt.progress.running))
    said = [line for line in lines if not _STACK_FRAME.match(line)]
    if telling := [line for line in said if "error" in line.lower()] or said:
        message = f"{message}: {telling[-1][:300]}"
    return RunError(type=kind, message=message, context="\n".join(lines[-20:]))
