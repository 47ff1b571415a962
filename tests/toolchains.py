"""What happens to a test whose toolchain is missing, and the last line that names those."""

import os
import re

import pytest

FAST_VARIABLE = "_MOUSE_FAST_TESTS"
_SKIPPED = re.compile(r"Skipped: (.+?),?(?: \(run .*\))? is not installed")


def need(found: object, what: str) -> None:
    """A missing toolchain skips a test for users, and fails it in CI."""
    if os.environ.get(FAST_VARIABLE):
        pytest.skip("--fast uses no toolchain")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def summary(skipped: list[pytest.TestReport]) -> str:
    """From reports, since those are what xdist's workers send back."""
    reasons = (_SKIPPED.fullmatch(report.longrepr[2]) for report in skipped)
    if names := sorted({found[1] for found in reasons if found}, key=str.casefold):
        return f"Toolchains skipped, because they are not installed: {'; '.join(names)}."
    return "No toolchain was skipped."
