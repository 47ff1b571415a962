"""Django's settings module, for tests that leave its choice to whoever starts them."""

import re
from collections.abc import Iterable
from pathlib import Path

from mouse.runners.reading import content_of

VARIABLE = "DJANGO_SETTINGS_MODULE"
_NAMED = re.compile(
    rf"""(?:--(?:settings|ds)[= ]|{VARIABLE}["']? *[=:] *)["']?([\w.]+)(?=["'\s]|$)"""
)
_CHOOSES = re.compile(rf"{VARIABLE}|DJANGO_CONFIGURATION|--(settings|ds)\b|\.configure\(".encode())


def named_in(texts: Iterable[str]) -> list[str]:
    return [name for text in texts for name in _NAMED.findall(text)]


def are_chosen_by(file: Path) -> bool:
    return bool(_CHOOSES.search(content_of(file)))
