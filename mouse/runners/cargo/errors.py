"""What libtest and cargo say about a failure."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mouse.model.outcomes import ErrorInfo
from mouse.model.report import ErrorType, RunError
from mouse.runners.formats.places import Places
from mouse.runners.formats.system_errors import causes_of, missing_program
from mouse.runners.process.transcript import MAX_TEST_OUTPUT

_PANIC = re.compile(r"^thread '.*?'(?: \(\d+\))? panicked at (.*)\n", re.M)
_AFTER_A_MESSAGE = re.compile(r"^(?:stack backtrace:|note: run with `RUST_BACKTRACE)", re.M)
_ERROR = re.compile(r"^(?:Error: |error(?:\[E\d+\])?: |memory allocation of ).*", re.M)
_NOT_DOWNLOADED = re.compile(r"--offline was specified|offline mode|in the offline")
_NO_PACKAGE = re.compile(r"(?:package named|failed to download|requirement|get) `([^`]+)`")
_PROGRAM = re.compile(r'Command::new\("([^"/]+)"\)')
_LONGEST_MESSAGE = 4000
_LINES_OF_A_CALL = 8


def error_in(output: str, file: str, places: Places, root: str, *, said: str = "") -> ErrorInfo:
    """`said` is the runner's own reason, which goes before the test's."""
    panics = list(_PANIC.finditer(output))
    trace, kind = "", "Error"
    if panics:
        trace = output[panics[-1].start() :]
        message = _AFTER_A_MESSAGE.split(output[panics[-1].end() :])[0]
        kind = "AssertionError" if message.startswith("assertion") else "Panic"
    else:
        error = _ERROR.search(output)
        message = error[0] if error else output[-_LONGEST_MESSAGE:]
    message = (said or message).strip()[:_LONGEST_MESSAGE] or "the test failed"
    frames = places.in_text(trace or f"{said}\n{output}")
    causes = causes_of(said or message, otherwise=kind)
    if frames and causes[0].errno == 2 and (program := _program_at(root, *frames[0])):
        causes = [missing_program(program, message)]
    return ErrorInfo(
        message=message,
        stack_trace=trace[:MAX_TEST_OUTPUT],
        output=output[-MAX_TEST_OUTPUT:],
        line=next((line for path, line in frames if path == file), None),
        frames=[f"{path}:{line}" for path, line in reversed(frames)],
        causes=causes,
    )


def compile_error(message: Mapping[str, Any], places: Places) -> RunError:
    span = next((span for span in message["spans"] if span["is_primary"]), None)
    while span and not places.file(span["file_name"]):  # it is inside somebody else's macro
        span = (span["expansion"] or {}).get("span")
    file = span and places.file(span["file_name"])
    line = span and span["line_start"]
    return RunError(
        type="build_failure",
        message=f"{file}:{line}: {message['message']}" if span else message["message"],
        context=message.get("rendered") or "",
        file=file,
        line=line,
    )


def cargos_error(output: str, places: Places) -> RunError:
    """Cargo stopped, and not for a compile error."""
    said = output[found.start() :] if (found := re.search("^error", output, re.M)) else output
    message = " ".join(said.strip().splitlines()[:1]) or "cargo stopped before it built the tests"
    kind: ErrorType = "build_failure"
    if _NOT_DOWNLOADED.search(said):
        name = package[1] if (package := _NO_PACKAGE.search(said)) else "a dependency"
        message = f"{name} is not installed; run `cargo fetch`"
        kind = "command_not_found"
    elif "toolchain" in message and "is not installed" in message:
        message, kind = f"{message}; run `rustup toolchain install`", "command_not_found"
    file, line = next(iter(places.in_text(said)), (None, None))
    context = said[-_LONGEST_MESSAGE:]
    return RunError(type=kind, message=message, context=context, file=file, line=line)


def _program_at(root: str, file: str, line: int) -> str | None:
    """Rust's error does not say what was not found, but the statement that failed may."""
    with suppress(OSError):
        lines = Path(root, file).read_text(errors="replace").splitlines()
        statement = " ".join(lines[max(0, line - _LINES_OF_A_CALL) : line]).rstrip("; }")
        if found := _PROGRAM.search(statement.rpartition(";")[2]):
            return found[1]
    return None
