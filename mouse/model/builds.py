"""Something that tests load, and that a command makes from other files of the project."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Build:
    """Paths are from the project's root."""

    key: str  # what its record is stored under
    name: str  # for people
    directory: str  # of its package
    command: str  # for a shell
    runs_in: str
    variables: Mapping[str, str] = field(default_factory=dict)
    is_guess: bool = False  # the command is only advice, which Mouse never runs
    is_repeated: bool = False  # a task that may do more than write files, so every run needs it
    imported_as: str = ""
    sources: str  # a regex for the whole path
    outputs: tuple[str, ...] = ()  # as far as they are known: a package's entry points
    needs: frozenset[str] = frozenset()  # the keys of all builds that come before it

    @property
    def typed(self) -> str:
        """Its command, as a person at the project's root would type it."""
        place = shlex.quote(f"./{self.runs_in}")
        return self.command if self.runs_in == "." else f"cd {place} && {self.command}"

    def is_made_from(self, path: str) -> bool:
        return bool(re.fullmatch(self.sources, path))

    def staleness(self, changed: list[str]) -> tuple[str, str]:
        """What is wrong once these sources have changed, and what to do."""
        others = f" and {len(changed) - 1} more" if changed[1:] else ""
        problem = f"the build of {self.name} is stale: {changed[0]}{others} changed after it"
        if self.is_guess:
            return problem, f"rebuild, probably with `{self.typed}`, or set `build_command`"
        return problem, f"run `{self.typed}`"


@dataclass(frozen=True, kw_only=True)
class WorkspaceBuilds:
    """The builds of the packages around a suite."""

    in_order: tuple[Build, ...] = ()
    # By key:
    declared: frozenset[str] = frozenset()  # of the packages that the suite's own depends on
    required: frozenset[str] = frozenset()  # the project's own command makes them before the tests
    own: str | None = None  # stands in for the suite's `build_command`


def below(folder: str) -> str:
    """A regex for the start of every path in it."""
    return "" if folder == "." else re.escape(f"{folder}/")
