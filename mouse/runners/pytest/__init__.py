"""pytest, in the project's own interpreter."""

from mouse.runners.protocol import RunnerKind
from mouse.runners.pytest import comparing, django_settings, layout
from mouse.runners.pytest.runner import TOOL, PytestRunner

PYTEST = RunnerKind(
    name="pytest",
    language="python",
    shards_coverage=True,
    detect=layout.detect,
    recognises=TOOL.recognises,
    looks_for="test_*.py, *_test.py and pytest's settings",
    usual_command=django_settings.usual_command,
    make=PytestRunner,
    interrupts_safely=True,
    traces=True,
    resumes=True,
    records=True,
    compare=comparing.compare,
)
