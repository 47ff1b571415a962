"""Tells the options on a runner's command line from the paths."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Arguments(NamedTuple):
    options: list[str]  # each with its value after `=`, if it is a long one
    paths: list[str]

    @classmethod
    def of(cls, words: list[str], *, valued: str, listed: str = "") -> "Arguments":
        """A `valued` option takes the next word, and a `listed` one all up to the next option."""
        options: list[str] = []
        paths: list[str] = []
        waiting = None
        for word in words:
            if waiting and (waiting in valued.split() or not word.startswith("-")):
                options += [f"{waiting}={word}"] if waiting.startswith("--") else [waiting, word]
                waiting = waiting if waiting in listed.split() else None
            elif word in (*valued.split(), *listed.split()):
                waiting = word
            elif word != "--":
                (options if word.startswith("-") else paths).append(word)
                waiting = None
        return cls(options, paths)

    def matching_nothing(self, folder: Path) -> str | None:
        """Says which path has gone. A narrowed run would not notice, and the runner may fail for it."""
        for path in self.paths:
            is_quick_to_check = not (path.startswith("**") or re.search(r"[{(!]", path))
            found = glob.iglob(
                path if "*" in path else f"{path}.*", root_dir=folder, recursive=True
            )
            if is_quick_to_check and not (os.path.exists(folder / path) or any(found)):
                return f"its command names {path}, which matches no file"
        return None

    def value(self, name: str) -> str | None:
        found = (option.partition("=") for option in reversed(self.options))
        return next((value for key, _, value in found if key == name), None)


def without_options(arguments: list[str], *, flags: str = "", valued: str = "") -> list[str]:
    """Drops these options, named with spaces between; a `valued` one takes the next word along."""
    kept, is_a_value = [], False
    for argument in arguments:
        name = argument.partition("=")[0]
        if name not in (*flags.split(), *valued.split()) and not is_a_value:
            kept.append(argument)
        is_a_value = not is_a_value and argument in valued.split()
    return kept


def names_of(words: Iterable[str]) -> str:
    """Those of the long options among them, for `without_options`."""
    return " ".join(word.partition("=")[0] for word in words if word.startswith("--"))


def name_pattern(names: Iterable[str]) -> str:
    """A JavaScript regular expression for exactly these names."""
    special = str.maketrans({char: f"\\{char}" for char in r"\^$.*+?()[]{}|/"})
    return f"^({'|'.join(name.translate(special) for name in dict.fromkeys(names))})$"
