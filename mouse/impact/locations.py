"""Finds where a test is defined, from its id and its file's text. Nothing is run."""

import re
from functools import partial
from pathlib import Path
from typing import Self

from mouse.impact.language import Definition, Finder
from mouse.impact.languages import language_of
from mouse.impact.source_cache import read_source
from mouse.model.ids import names_in

_JVM = r"""\b(?:void|fun|def) +(?:[`"]([^`"]+)|(\w+))"""
# By suffix. Each group is a name that the ids of the definition's tests contain.
_DEFINITIONS = {
    "rs": r"\bfn (\w+)",
    "rb": r"""\bdef (test\w*)|\b(?:it|specify|test|scenario|example)[ (]+["'](.+)["']""",
    "feature": r"^\s*\w[\w ]*: *(.+)",
    **dict.fromkeys(("java", "kt", "groovy", "scala"), _JVM),
}


class Locator:
    """For one version of one test file."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        self._find = _finder(path, content)

    @classmethod
    def on_disk(cls, root: Path, path: str) -> Self:
        """It finds no test in a file that is gone, or too large."""
        return cls(path, read_source(root / path) or b"")

    def find(self, test_id: str) -> Definition | None:
        names = names_in(test_id, self._path)
        return self._find(names) if names else Definition(1, is_a_group=True)


def _finder(path: str, content: bytes) -> Finder:
    if (language := language_of(path)) and (own := language.finder_of_tests(path, content)):
        return own
    suffix, lines = path.rpartition(".")[2], content.decode("utf-8-sig", "replace").split("\n")
    if suffix == "go":
        return partial(_in_go, _go_definitions(lines))
    # Ruby makes a method's name of a title, with underscores for its spaces.
    word = re.compile(r"[^\W_]+" if suffix == "rb" else r"\w+")
    pattern = _DEFINITIONS.get(suffix)
    found = (
        (_spaced(word, match[match.lastindex or 0]), number)
        for number, line in enumerate(lines, 1)
        if pattern and (match := re.search(pattern, line))
    )
    return partial(_by_words, word, list(found))


def _go_definitions(lines: list[str]) -> dict[tuple[str, str], int]:
    """Each test function, and each string in one, which may be a subtest's name."""
    found: dict[tuple[str, str], int] = {}
    test = None
    for number, line in enumerate(lines, 1):
        if line.startswith("func "):
            test = re.match(r"func ((?:Test|Example|Fuzz|Benchmark)\w*)\(", line)
        for name in ["", *re.findall(r'"([^"]+)"', line)] if test else ():
            assert test
            found.setdefault((test[1], name.replace(" ", "_")), number)
    return found


def _in_go(definitions: dict[tuple[str, str], int], names: list[str]) -> Definition | None:
    test, *subtests = "::".join(names).partition(" ")[0].split("/")
    lines = [definitions.get((test, name)) for name in ("", *subtests)]
    return Definition(max(filter(None, lines)), is_exact=all(lines)) if lines[0] else None


def _by_words(
    word: re.Pattern[str], definitions: list[tuple[str, int]], names: list[str]
) -> Definition | None:
    """The definition whose name ends last in the id, and of those the longest."""
    words = _spaced(word, " ".join(names))
    ranked = [
        (words.rfind(name) + len(name), len(name), -line)
        for name, line in definitions
        if name.strip() and name in words
    ]
    end, _, line = max(ranked, default=(0, 0, 0))
    return Definition(-line, is_exact=end == len(words)) if ranked else None


def _spaced(word: re.Pattern[str], text: str) -> str:
    return f" {' '.join(word.findall(text))} "
