"""Untrusted text as Markdown that shows it and does nothing else."""

import re
from collections.abc import Iterable, Sequence

from mouse.present.untrusted import clipped, code_spans, plain

_MARKUP = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")
# GitHub makes links and notifications of these even when they are escaped.
_LIVE = re.compile(r"([^\s`]*(?:@\w|#\d|://|www\.)[^\s`]*)")


def prose(text: str, most: int = 600) -> str:
    written: list[str] = []
    for is_code, piece in code_spans(_one_line(text, most)):
        for place, part in enumerate([piece] if is_code else _LIVE.split(piece)):
            if is_code or place % 2:
                # Two spans that touched would run their fences together.
                written.append(" " * "".join(written[-1:]).endswith("`") + code(part, most))
            elif part:
                written.append(_MARKUP.sub(r"\\\g<0>", part))
    return "".join(written)


def code(text: str, most: int = 200) -> str:
    text = _one_line(text, most) or " "
    fence = _fence(text, 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def block(text: str, language: str = "text", *, lines: int = 12, most: int = 700) -> str:
    every = plain(text[: most * 4]).strip("\n").split("\n")
    text = clipped("\n".join(every[:lines] + ["…"] * (len(every) > lines)), most)
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A head that ends in a colon has its column on the right."""
    rule = ["--:" if head.endswith(":") else "---" for head in heads]
    every = ([head.rstrip(":") for head in heads], rule, *rows)
    cells = ([re.sub(r"\\*\|", r"\\|", str(cell)) for cell in row] for row in every)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def bullets(items: Sequence[str], most: int) -> str:
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return "\n".join(f"- {item}" for item in (*items[:most], *more))


def _one_line(text: str, most: int) -> str:
    return clipped(" ".join(plain(text[: most * 4]).split()), most)


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
