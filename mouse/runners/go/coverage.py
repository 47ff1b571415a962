"""Go's coverage profile."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from mouse.model.coverage import FileCoverage, Marks, Measurement
from mouse.runners.go.packages import Package

PROFILE = "profile"
_BLOCK = re.compile(
    r"^([^\0\n]+):(\d{1,9})\.(\d{1,9}),(\d{1,9})\.(\d{1,9}) (\d{1,5}) (\d+)$", re.MULTILINE
)
_NO_CODE = re.compile(rb"[\s{}()]*(//.*)?")

Span = tuple[int, ...]  # a line and a column, twice


def measurement_in(profile: str, packages: Sequence[Package]) -> Measurement:
    """With `-coverpkg`, each test binary lists the same block again."""
    folders = {package.name: package.listed["Dir"] for package in packages}
    files: dict[str, dict[tuple[Span, int], bool]] = {}
    for name, *span, statements, count in _BLOCK.findall(profile):
        package, _, file = name.rpartition("/")
        blocks = files.setdefault(f"{folders.get(package, package)}/{file}", {})
        block = tuple(map(int, span)), int(statements)
        blocks[block] = blocks.get(block) or count != "0"
    return {path: _file(Path(path), blocks) for path, blocks in files.items()}


def _file(path: Path, blocks: dict[tuple[Span, int], bool]) -> FileCoverage:
    source: list[bytes] = []
    with suppress(OSError):
        source = path.read_bytes().split(b"\n")
    lines: dict[int, bool] = {}
    statements: Marks = {}
    for (span, size), ran in blocks.items():
        statements |= {(span, number): ran for number in range(size)}
        for line in _lines_of_code(source, span) if size else ():
            lines[line] = lines.get(line, True) and ran
    return FileCoverage(lines=lines, statements=statements, line_tally={})


def _lines_of_code(source: list[bytes], span: Span) -> Iterator[int]:
    """A block begins at its brace, which is on the line of a condition that may have run."""
    first, start, last, end = span
    for number, text in enumerate(source[first - 1 : last], first):
        part = text[start - 1 if number == first else 0 : end - 1 if number == last else None]
        if not _NO_CODE.fullmatch(part.rstrip()):
            yield number
