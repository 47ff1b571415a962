"""How a test command in a Makefile or a CI file compares with a suite's usual one."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"'])+"""
ASSIGNMENT = re.compile(rf"([A-Za-z_]\w*)=(?:{VALUE})?\s+")
AS_A_SUITE = "to check it, add it as a suite"
# These say where things are, or how results are shown.
_HARMLESS_VARIABLE = re.compile(r"\w*(PATH|COLOR|COV|BACKTRACE|BYTECODE|UNBUFFERED)\w*|CI|TERM")


class Declared(NamedTuple):
    command: str
    file: Path  # that declares it
    folder: Path  # the suite's
    usual: str | None  # the suite's command, unless that is the runner's bare one


class Comparison(NamedTuple):
    stricter: str | None = None  # the usual command with those of its checks that are safe to take
    has_more: bool = False  # it may fail where that one passes
    starts_the_runner: bool = True
    advice: str = "to check it, make it the suite's `command`"
    verbose: str | None = None  # the same with an option that matters too seldom to be named


# None for a command that has nothing to do with this runner's tests.
Compare = Callable[[Declared], Comparison | None]


def take(pattern: str, words: str) -> tuple[list[str], str]:
    """The options that match, and what is left. A pattern includes its option's value."""
    found: list[str] = []
    left: list[str] = []
    for match in re.finditer(rf"(?P<taken>{pattern})(?!\S)|{VALUE}|\S", words):
        (found if match["taken"] else left).append(match[0])
    return found, " ".join(left)


def split_variables(command: str) -> tuple[dict[str, str], str]:
    """The assignments that may change its result, by name, and the command after them."""
    variables = {}
    while found := ASSIGNMENT.match(command):
        if not _HARMLESS_VARIABLE.fullmatch(found[1]):
            variables[found[1]] = found[0].rstrip()
        command = command[found.end() :]
    return variables, command


def by_options(*, start: str, harmless: str, stricter: str = "$^", usual: str = "") -> Compare:
    """For a runner whose `stricter` options can be appended to `usual`. All else are patterns."""

    def compare(declared: Declared) -> Comparison | None:
        variables, command = split_variables(declared.command)
        if not (started := re.match(rf"(?:{start})(?!\S)", command)):
            return None
        taken, rest = take(stricter, command[started.end() :])
        if variables or take(harmless, rest)[1]:
            return Comparison(has_more=True)
        return Comparison(" ".join([usual, *sorted(taken)]) if taken else None)

    return compare
