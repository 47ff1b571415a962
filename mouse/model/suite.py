"""A suite: tests that one runner runs with one command."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    runner: str
    language: str
    type: str = "unit"
    directory: str = "."
    command: str | None = None
    build_command: str | None = None
    always_builds: bool = False  # the user set it, so it does not wait to be needed
    coverage_command: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None
    workers: int = 1
    after: tuple[str, ...] = ()
    when: str = "save"
