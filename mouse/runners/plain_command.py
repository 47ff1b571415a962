"""A configured command that means the same with no shell."""

import os
import re
import shlex
from itertools import takewhile
from typing import NamedTuple

_QUOTED = re.compile(r"""'[^']*'|"[^"$`\\]*\"""")
_NEEDS_A_SHELL = re.compile(r"""[;&|<>()`*?\[{~#\n"']|\$(?!\s|$)""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


class PlainCommand(NamedTuple):
    variables: dict[str, str]
    program: str
    arguments: list[str]

    @classmethod
    def of(cls, command: str, *, program: str) -> "PlainCommand | None":
        """None unless it only sets variables and calls a program of this name."""
        if _NEEDS_A_SHELL.search(_QUOTED.sub("", command.strip())):
            return None
        try:
            words = shlex.split(command)
        except ValueError:
            return None
        assignments = [word.partition("=") for word in takewhile(_ASSIGNMENT.match, words)]
        words = words[len(assignments) :]
        if not words or os.path.basename(words[0]) != program:
            return None
        return cls({name: value for name, _, value in assignments}, words[0], words[1:])

    def typed(self, *arguments: str) -> str:
        """With other arguments, as a person would type it."""
        assignments = (f"{name}={shlex.quote(value)}" for name, value in self.variables.items())
        return " ".join([*assignments, shlex.join([self.program, *arguments])])
