"""unittest, for a project that does not use pytest."""

from mouse.runners.protocol import Fallback, RunnerKind
from mouse.runners.python.comparing import comparer
from mouse.runners.unittest.detection import detect, replaces_pytest
from mouse.runners.unittest.runner import TOOL, UnittestRunner

UNITTEST = RunnerKind(
    name="unittest",
    language="python",
    shards_coverage=True,
    interrupts_safely=True,
    traces=True,
    resumes=True,
    records=True,
    detect=detect,
    recognises=TOOL.recognises,
    looks_for="unittest's tests in test*.py",
    make=UnittestRunner,
    compare=comparer(
        TOOL,
        harmless=r"discover|-[vqbf]+|--(verbose|quiet|buffer)|(-s |-t )?[\w./]+",
        discovers=True,
    ),
    fallback=Fallback(replaces="pytest", applies=replaces_pytest),
)
