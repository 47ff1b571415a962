"""The runners that Mouse knows."""

from mouse.runners.command import COMMAND
from mouse.runners.node.jest import JEST
from mouse.runners.protocol import RunnerKind
from mouse.runners.pytest import PYTEST

KINDS: dict[str, RunnerKind] = {
    kind.name: kind
    for kind in (
        PYTEST,
        JEST,
        COMMAND,  # last, since it recognises every command
    )
}
