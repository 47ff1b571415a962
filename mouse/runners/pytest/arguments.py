"""Tells the paths on a pytest command line from its options."""

import re
from collections.abc import Sequence
from pathlib import Path

# A path after any other option may be that option's value.
_TAKES_NO_VALUE = re.compile(
    r"-[vqxsl]+|-[vqxsl]*[cpkmonrW].+|--.*=.*|--(no|disable|strict|doctest|show)-.*(?<!-glob)"
    r"(?<!-report)(?<!-capture)|--(verbose|quiet|exitfirst|showlocals|strict|pyargs|lf|ff|cov-branch"
    r"|cache-clear|full-trace|runxfail|reuse-db|create-db|nomigrations|random-order|forked|)"
)


def split_paths(arguments: Sequence[str], folder: Path) -> tuple[list[str], list[str]]:
    """Its options, and the tests that it names. What is in doubt counts as an option."""
    options: list[str] = []
    paths: list[str] = []
    may_be_a_value = False
    for word in arguments:
        is_option = word.startswith("-")
        is_path = "--pyargs" in arguments or (folder / word.partition("::")[0]).exists()
        if not (is_option or may_be_a_value) and is_path:
            paths.append(word)
        elif word != "--":
            options.append(word)
        may_be_a_value = is_option and not _TAKES_NO_VALUE.fullmatch(word)
    return options, paths


def names_settings(options: Sequence[str]) -> bool:
    return any(word.startswith(("-c", "--config-file")) for word in options)
