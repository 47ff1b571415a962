"""Commands that Mouse cannot see into."""

from benchmarks.setups import toolchains
from benchmarks.setups.model import Replace, Setup, Step

SETUPS = [
    Setup(
        name="a Makefile checks the README",
        runner="command",
        command="make test",
        toolchain=toolchains.system,
        steps=[
            Step({"Makefile": "test:\n\tgrep -q Usage README.md\n", "README.md": "Usage"}, True),
            Step({"README.md": Replace("Usage", "Use")}, passes=False),
            Step({"README.md": Replace("Use", "Usage")}, passes=True),
        ],
        in_ci=True,
    ),
]
