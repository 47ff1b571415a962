"""Where a Python file defines each test."""

import re

from mouse.impact.language import Definition
from mouse.impact.python import outline


def definitions_in(content: bytes) -> dict[str, Definition]:
    lines, found = outline.lines_of(content) or [], {}
    for number, line in enumerate(lines, 1):
        if match := re.match(r"\s*class (\w+)", line):
            found[match[1]] = Definition(number, is_a_group=True)
    for function in outline.functions_in(content) or ():
        below = enumerate(function.text(lines), function.first)
        own = (number for number, line in below if re.match(r"\s*(async\s+)?def\s", line))
        found[function.name] = Definition(next(own, function.first))
    return found


def find(definitions: dict[str, Definition], names: list[str]) -> Definition | None:
    """An inherited test is found at its class."""
    *classes, name = names
    name = re.split(r"[\[ ]", name)[0].rpartition(".")[2]
    candidates = ".".join([*classes, name]), *(classes[-1:] or [name])
    return next(filter(None, map(definitions.get, candidates)), None)
