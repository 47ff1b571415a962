"""Reads the manual's pages, and the commands in their shell blocks."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/*.md")])
SHELLS = ("sh", "bash", "shell", "console")


class Step(NamedTuple):
    command: str
    shown: tuple[str, ...] = ()
    exit_code: int = 0

    @property
    def name(self) -> str:
        """Its first line, without a comment."""
        return re.sub(r"\s+# .*", "", self.command.partition("\n")[0])


def name_of(page: Path) -> str:
    return str(page.relative_to(ROOT))


def tokens_of(page: Path) -> Iterator[Token]:
    for token in MarkdownIt().enable("table").parse(page.read_text("utf-8")):
        yield from (token, *(token.children or ()))


def blocks_of(page: Path) -> list[list[Step]]:
    return [steps_of(token.content) for token in tokens_of(page) if token.info in SHELLS]


def steps_of(block: str) -> list[Step]:
    if block.startswith(("#!", "set -")):  # a script to save, not commands to type
        return [Step(block)]
    if block.startswith("$ "):
        return [_step(*part.splitlines()) for part in re.split(r"^\$ ", block, flags=re.M)[1:]]
    steps, pending = [], ""
    for line in block.splitlines(keepends=True):
        if pending or line.strip()[:1] not in ("", "#"):
            pending += line
            if _is_complete(pending):
                steps.append(_step(pending.strip()))
                pending = ""
    assert not pending, f"not a complete command: {pending}"
    return steps


def _step(command: str, *shown: str) -> Step:
    if stated := re.search(r"# .*exits with (\d)", command):
        return Step(command, shown, int(stated[1]))
    return Step(command, shown, int(any(line.startswith("FAIL") for line in shown)))


def _is_complete(text: str) -> bool:
    parsed = subprocess.run(["bash", "-nc", text], capture_output=True)
    return not (text.endswith("\\\n") or parsed.returncode or parsed.stderr)
