"""The languages that Mouse can see into."""

import re

from mouse.impact.javascript import JavaScript
from mouse.impact.language import Language
from mouse.impact.python import Python
from mouse.impact.ruby import Ruby

LANGUAGES: tuple[Language, ...] = (Python(), JavaScript(), Ruby())

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
# Mouse cannot see into these, but keeps their versions to tell which lines an edit changed.
_OTHER_SOURCES = re.compile(r"\.(go|rs|java|kts?|scala|groovy|[ch](pp)?|cc|cs|php|swift|exs?)$")


def is_source(path: str) -> bool:
    return bool(language_of(path) or _OTHER_SOURCES.search(path))


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])


def language_named(name: str) -> Language | None:
    return next((language for language in LANGUAGES if language.name == name), None)


def owner_of_snapshot(path: str) -> str | None:
    """By any language's naming, since tools in other languages borrow it."""
    return next(filter(None, (language.owner_of_snapshot(path) for language in LANGUAGES)), None)
