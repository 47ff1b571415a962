from types import SimpleNamespace

import pytest

from mouse.runners.process.endings import run_error


@pytest.mark.parametrize(
    "frame",
    ["\tfrom <internal:a.rb>:139:in 'Kernel#require'", "    at throwError (/a/b.js:3:9)"],
)
def test_a_crash_is_explained_by_its_message_and_not_by_a_stack_frame(frame: str) -> None:
    attempt = SimpleNamespace(output=lambda: f"Could not find compatible versions\n{frame}\n")

    error = run_error(attempt, "crash", "it exited")

    assert error.message == "it exited: Could not find compatible versions"
    assert frame.strip() in error.context
