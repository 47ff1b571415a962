"""behave, in the project's own interpreter."""

from mouse.runners.behave.detection import detect, step_files, usual_command
from mouse.runners.behave.runner import TOOL, BehaveRunner
from mouse.runners.protocol import RunnerKind
from mouse.runners.python.comparing import comparer

BEHAVE = RunnerKind(
    name="behave",
    language="python",
    shards_coverage=True,
    interrupts_safely=True,
    detect=detect,
    recognises=TOOL.recognises,
    looks_for="*.feature beside behave's steps",
    make=BehaveRunner,
    suffixes=(".feature",),
    usual_command=usual_command,
    compare=comparer(TOOL, harmless=r"[\w./]+|-[fo] \S+|--(no-\S+|format=\S+|junit\S*|stop)"),
    claims=step_files,
)
