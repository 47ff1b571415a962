"""Makes what tests say fit to put in a document."""

import re

from mouse.present.phrases import printable

_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")


def plain(text: str) -> str:
    """Only characters that XML allows, and none that steer a terminal."""
    text = printable(text.replace("\r\n", "\n"))
    return _NOT_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def single_line(text: str) -> str:
    return " ".join(plain(text).splitlines())


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def code_spans(text: str) -> list[tuple[bool, str]]:
    """A sentence in pieces, with whether each stood between backticks."""
    pieces = re.split(r"`([^`\n]+)`", text)
    return [(bool(place % 2), piece) for place, piece in enumerate(pieces) if piece]
