"""pytest, in the project's own interpreter."""

from mouse.runners.protocol import RunnerKind
from mouse.runners.pytest import command, layout
from mouse.runners.pytest.runner import PytestRunner

PYTEST = RunnerKind(
    name="pytest",
    language="python",
    detect=layout.detect,
    recognises=command.recognises,
    looks_for="test_*.py, *_test.py and pytest's settings",
    make=PytestRunner,
    traces=True,
)
