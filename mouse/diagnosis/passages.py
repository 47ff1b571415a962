"""The parts of a file that bear on a failure, in any language."""

import difflib
import re
from collections.abc import Iterator

_TITLE = re.compile(r"""(["'`])(.+?)\1""")
_DECLARED = re.compile(r"\b(?:def|fn|fun|func|void)\s+(?:\([^()]*\)\s*)?(\w+)")
_OPENS_THE_BODY = re.compile(r"\s*(\).*[:{]|\{)\s*")  # after a signature of several lines
_CLOSING = re.compile(r"\s*([})\]]|end\b)")


def lines_of_test(lines: list[str], name: str, line: int) -> tuple[int, int] | None:
    """The first and last: from the nearest line that names the test, as far as it is indented."""
    words = set(re.findall(r"\w+", name.partition("[")[0]))
    order = [*reversed(range(min(line, len(lines)))), *range(line, len(lines))]
    first = next((n for n in order if _declares(lines[n], name, words)), None)
    if first is None:
        return None
    last = first
    for number in range(first + 1, len(lines)):
        text = lines[number]
        is_inside = _indent(text) > _indent(lines[first]) or _OPENS_THE_BODY.fullmatch(text)
        if text.strip() and not is_inside:
            return first + 1, (number if _CLOSING.match(text) else last) + 1
        last = number if text.strip() else last
    return first + 1, last + 1


def hunks(old: list[str], new: list[str], blamed: list[int], most: int) -> str:
    """Those that hold the `blamed` lines come first; then others, up to `most` characters."""
    diff = "\n".join(difflib.unified_diff(old, new, lineterm=""))
    ranked = sorted(_hunks(diff), key=lambda hunk: [line not in hunk[0] for line in blamed])
    kept: list[str] = []
    for _, text in ranked:
        if not kept or sum(map(len, kept)) + len(text) < most:
            kept.append(text)
    return "\n".join(kept)


def _hunks(diff: str) -> Iterator[tuple[range, str]]:
    for hunk in re.finditer(r"(?ms)^@@ \S+ \+(\d+),?(\d*) @@.*?(?=\n@@ |\Z)", diff):
        yield range(int(hunk[1]), int(hunk[1]) + int(hunk[2] or 1)), hunk[0]


def _declares(text: str, name: str, words: set[str]) -> bool:
    if (declared := _DECLARED.search(text)) and declared[1] in words:
        return True
    title = _TITLE.search(text)
    opens = text.rstrip().endswith(("{", "do", "}", "})", "});"))
    return bool(title and opens and f" {name}".endswith(f" {title[2]}"))


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
