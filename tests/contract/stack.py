"""What the shared contract needs to know about a runner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import pytest

from tests.harness import Project

# A test's name contains its behaviour. MARKER is a variable with a path outside the project.
Behaviour = Literal[
    "passes",
    "fails",  # an assertion, on a line that contains FAILING_LINE
    "skipped",
    "hangs",  # sleeps for ten minutes
    "crashes",  # ends its process at once, with code 3 or a signal
    "flaky",  # if there is no file at MARKER, makes it and fails
    "tardy",  # if there is no file at MARKER, makes it and hangs
    # Makes the file MARKER.began, waits until there is no file MARKER.hold, and passes. The
    # runner's own clean-up hook (a fixture, afterEach, t.Cleanup, Drop) makes MARKER.cleaned.
    "cleans",
]
FAILING_LINE = "fails here"


@dataclass(frozen=True, kw_only=True)
class Stack:
    runner: str
    language: str
    # Calls `need`, and writes the manifest and whatever else a project with no tests has.
    prepare: Callable[[Project], None]
    # The path and text of a test file. A project's files are named "first" and "second".
    test_file: Callable[[str, list[Behaviour]], tuple[str, str]]
    # The path and text of a test file with a syntax error on its first line.
    broken_file: tuple[str, str]
    # Makes the runner unavailable, and returns words that the error must contain.
    remove_tool: Callable[[Project], str]
    is_compiled: bool = False  # a broken file fails the build, rather than itself
    is_opaque: bool = False  # a crash or a hang is the whole command's
    build_output: tuple[str, ...] = ()  # folders that the build tool itself makes in the project
    startup_s: float = 4  # time for a run of quick tests
    marks: tuple[pytest.MarkDecorator, ...] = ()  # for each of its tests
    variables: Mapping[str, str] = field(default_factory=dict)
