"""The system's errors, in Go's and Rust's words."""

import pytest

from mouse.model.outcomes import ErrorInfo
from mouse.runners.formats.system_errors import causes_of
from mouse.triage.environment import diagnose


@pytest.mark.parametrize(
    ("message", "issue"),
    [
        ("dial tcp 127.0.0.1:5432: connect: connection refused", "refuses connections"),
        ("listen tcp :80: bind: address already in use", "port"),
        ("write /tmp/a b: no space left on device", "disk is full"),
        ('exec: "psql": executable file not found in $PATH', "psql"),
        ("fatal error: runtime: out of memory", "memory"),
        ('Error: Os { code: 28, kind: StorageFull, message: "No space" }', "disk is full"),
        ("the test ended its process\nmemory allocation of 99 bytes failed", "memory"),
        ("connection refused", None),
        ("got dial tcp :1: connect: connection refused, want a timeout", None),
        ("open /a/b: no such file or directory", None),
        ('Error: Os { code: 2, kind: NotFound, message: "No such file" }', None),
    ],
)
def test_only_what_the_system_raised_blames_the_machine(message: str, issue: str | None) -> None:
    error_info = ErrorInfo(message=message, causes=causes_of(message, otherwise="AssertionError"))

    verdict = diagnose(error_info, lambda module: False)

    assert issue in verdict.issue if issue else verdict is None
