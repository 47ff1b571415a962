"""One start of a runner: as a script describes it, and as it really came about."""

import glob
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mouse.runners.node.shell import value_of

_RUNNERS = {"vitest": "vitest", "jest": "jest", "mocha": "mocha", "_mocha": "mocha"}
_NOT_A_RUN = {"--version", "--help", "--clearCache", "--showConfig", "--listTests", "--init"}
_VITEST_TOOLS = (["bench"], ["list"], ["init"], ["typecheck"])
_PACKAGE = re.compile(r"(?:.*/)?node_modules/(?:\.bin/)?((?:@[^/]+/)?[^/]+)")
_PROGRAM_OF = {
    "@playwright/test": "playwright",
    "jest-cli": "jest",
    "dotenv-cli": "dotenv",
    "npm-run-all2": "npm-run-all",
}


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """Its words are as the script has them, quotes and all."""

    runner: str
    program: str
    words: tuple[str, ...] = ()
    node_words: tuple[str, ...] = ()  # options for node itself
    wrapper: tuple[str, ...] = ()  # the coverage tool that starts it, and that one's options
    loaders: tuple[str, ...] = ()  # the programs that set its variables, such as dotenv
    assignments: Mapping[str, str] = field(default_factory=dict)
    script: str = ""  # the name of the one that it is in

    @property
    def needs_a_shell(self) -> bool:
        """Whether another command's output is among its arguments."""
        unquoted = (word for word in self.words if not word.startswith("'"))
        return any(re.search(r"`|\$\(", word) for word in unquoted)

    @property
    def globs(self) -> list[str]:
        """The words that the shell would expand."""
        return [w for w in self.words if re.search(r"[*?[]", w) and value_of(w, {}) == w]

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        variables = dict(inherited)
        for name, word in self.assignments.items():
            variables[name] = value_of(word, variables)
        return variables

    def arguments(self, folder: Path, variables: Mapping[str, str]) -> list[str]:
        """As the shell would pass them."""
        arguments = []
        for word in self.words:
            value = value_of(word, variables)
            matches = sorted(glob.glob(word, root_dir=folder)) if word in self.globs else []
            if re.fullmatch(r"\$\{?\w+\}?", word):
                matches = value.split()
            arguments += matches or ([value] if value or word[0] in "'\"" else [])
        return arguments

    def node_options(self, variables: Mapping[str, str]) -> list[str]:
        return [value_of(word, variables) for word in self.node_words]


class Start(NamedTuple):
    """What a running command gave to a runner."""

    runner: str
    node: str
    node_options: list[str]
    arguments: list[str]
    variables: dict[str, str]
    folder: Path


def runner_of(program: str, arguments: Sequence[str]) -> str | None:
    """The runner whose tests this runs, if any."""
    first = list(arguments[:1])
    if program in ("node", "tsx"):
        return "node:test" if "--test" in arguments else None
    if not _NOT_A_RUN.isdisjoint(arguments) or (program == "vitest" and first in _VITEST_TOOLS):
        return None
    return "playwright" if (program, first) == ("playwright", ["test"]) else _RUNNERS.get(program)


def program_at(path: str) -> str:
    """The usual name of a program, also from a path into its package."""
    package = _PACKAGE.match(path)
    name = package[1] if package else path
    return _PROGRAM_OF.get(name, name).rpartition("/")[2].partition("@")[0]
