"""Test commands in a Makefile or a CI file that differ from the one that Mouse goes by."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

_FILES = (
    "[Mm]akefile",
    "GNUmakefile",
    "[Jj]ustfile",
    ".github/workflows/*.y*ml",
    ".gitlab-ci.yml",
    ".circleci/config.yml",
    ".travis.yml",
    "azure-pipelines.yml",
)
_PREFIX = re.compile(r"\s*(-\s+)?((run|script|command):\s+)?[@+]?")
# These change how a command is spelt, or how much it prints, but not its result.
_IGNORED_WORDS = re.compile(r"python3?|-m|run|npx|-(v+|q+|B)|--(verbose|quiet|batch-mode)")


def other_commands(
    root: Path, reference: str, is_a_test_command: Callable[[str], bool]
) -> Iterator[tuple[str, str]]:
    """The first in each file, with its `file:line`. A file that also has the reference has none."""
    for file in sorted(file for pattern in _FILES for file in root.glob(pattern)):
        found = [(line, each) for line, each in _commands_in(file) if is_a_test_command(each)]
        if found and all(_words(each) != _words(reference) for _, each in found):
            line, command = found[0]
            yield f"{file.relative_to(root)}:{line}", command


def _commands_in(file: Path) -> Iterator[tuple[int, str]]:
    with suppress(OSError):
        for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), 1):
            if line[:1].isspace() and not line.rstrip().endswith(":"):
                for command in re.split(r"&&|;", _PREFIX.sub("", line, count=1)):
                    yield number, command.strip()


def _words(command: str) -> set[str]:
    return {word for word in command.split() if not _IGNORED_WORDS.fullmatch(word)}
