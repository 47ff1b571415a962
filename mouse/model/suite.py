"""A suite: tests that one runner runs with one command."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mouse.model.builds import WorkspaceBuilds
from mouse.model.outcomes import Omission


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    runner: str
    language: str
    type: str = "unit"
    directory: str = "."
    command: str | None = None
    command_source: str | None = None  # in words, if a Makefile or a CI file made it stricter
    other_command: Omission | None = None  # one from such a file that may check more
    build_command: str | None = None
    always_builds: bool = False  # the user set it, so it does not wait to be needed
    builds: WorkspaceBuilds = field(default_factory=WorkspaceBuilds)
    coverage_command: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None
    workers: int = 1
    after: tuple[str, ...] = ()
    when: str = "save"
    runs_tests: bool = True  # False for the other tasks of a workspace's test command
    omissions: tuple[Omission, ...] = ()  # the tasks of that command that no suite runs
