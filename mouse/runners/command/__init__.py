"""Any command, run whole: results from TAP or JUnit XML, or else from its exit code."""

from mouse.runners.command.runner import CommandRunner
from mouse.runners.protocol import RunnerKind

COMMAND = RunnerKind(
    name="command",
    language="unknown",
    detect=lambda root, files: (),
    recognises=lambda command: True,
    looks_for="a `test` script in package.json; a `test` or `check` target in a Makefile",
    make=CommandRunner,
    runs_whole=True,
)
