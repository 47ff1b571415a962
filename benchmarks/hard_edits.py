"""Edits that attack selection by recorded inputs, each with the small package that it breaks."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from benchmarks.edits import Contents


@dataclass(frozen=True, kw_only=True)
class HardEdit:
    name: str
    files: dict[str, str]
    edit: tuple[str, str, str]
    may_run_all: bool = False

    def package(self, parent: str) -> dict[str, str]:
        """Its files, by their paths in a project."""
        files = {"__init__.py": "", **self.files}
        return {f"{parent}/{self.name}/{name}": text for name, text in files.items()}

    def edited(self, parent: str) -> Contents:
        name, old, new = self.edit
        text = self.files.get(name, "")
        assert old in text
        return {f"{parent}/{self.name}/{name}": text.replace(old, new, 1).encode()}


def hard_edits() -> list[HardEdit]:
    tables = tomllib.loads(Path(__file__).with_name("hard_edits.toml").read_text())
    return [HardEdit(name=name, **fields) for name, fields in tables.items()]
