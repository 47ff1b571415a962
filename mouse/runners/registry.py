"""The runners that Mouse knows, and their languages' ecosystems."""

from mouse.runners.behave import BEHAVE
from mouse.runners.cargo import CARGO, RUST
from mouse.runners.command import COMMAND
from mouse.runners.django import DJANGO
from mouse.runners.ecosystem import Ecosystem
from mouse.runners.go import GO, GOLANG
from mouse.runners.jvm import GRADLE, JAVA, MAVEN
from mouse.runners.node.ecosystem import JAVASCRIPT
from mouse.runners.node.jest import JEST
from mouse.runners.node.mocha import MOCHA
from mouse.runners.node.node_test import NODE_TEST
from mouse.runners.node.playwright import PLAYWRIGHT
from mouse.runners.node.vitest import VITEST
from mouse.runners.protocol import RunnerKind
from mouse.runners.pytest import PYTEST
from mouse.runners.python import PYTHON
from mouse.runners.ruby.minitest import MINITEST
from mouse.runners.ruby.rspec import RSPEC
from mouse.runners.unittest import UNITTEST

__all__ = ["COMMAND", "ECOSYSTEMS", "KINDS"]

KINDS: dict[str, RunnerKind] = {
    kind.name: kind
    for kind in (
        PYTEST,
        UNITTEST,
        DJANGO,
        BEHAVE,
        VITEST,
        JEST,
        MOCHA,
        NODE_TEST,
        PLAYWRIGHT,
        MAVEN,
        GRADLE,
        GO,
        CARGO,
        RSPEC,
        MINITEST,
        COMMAND,  # last, since it recognises every command
    )
}

ECOSYSTEMS: tuple[Ecosystem, ...] = (PYTHON, JAVASCRIPT, JAVA, GOLANG, RUST)
