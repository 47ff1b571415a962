"""The type checkers and linters that a command runs."""

import re
from pathlib import Path
from typing import NamedTuple

from mouse.runners.node.kinds import does_nothing
from mouse.runners.node.scripts import steps_of
from mouse.runners.node.step import Step
from mouse.runners.python.parsing import without_launcher

_PYTHON = (".py", ".pyi", ".ipynb")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_OTHER_CODE = (".rs", ".java", ".kt", ".rb")
_PAGES = (".md", ".html", ".css", ".scss")
# What each tool surely does not read. Plug-ins let ESLint read pages, and Ruff can read Markdown.
_UNREAD = {
    "tsc": {*_PYTHON, ".go", *_OTHER_CODE, *_PAGES, ".rst"},
    "eslint": {*_PYTHON, ".go", *_OTHER_CODE, ".rst"},
    "mypy": {*_JAVASCRIPT, ".go", *_OTHER_CODE, *_PAGES, ".rst"},
    "pyright": {*_JAVASCRIPT, ".go", *_OTHER_CODE, *_PAGES, ".rst"},
    "ruff": {*_JAVASCRIPT, ".go", *_OTHER_CODE, ".html", ".css", ".scss", ".rst"},
    "go vet": {*_PYTHON, *_JAVASCRIPT, *_OTHER_CODE, *_PAGES, ".rst"},
}
_ALIASES = {"tsgo": "tsc", "basedpyright": "pyright"}
_STRICT = re.compile(r"--(max-)?warnings\b")
_SUBSTITUTION = re.compile(r"`|\$\(")


class Checks(NamedTuple):
    tools: tuple[str, ...] = ()  # as `Problems` knows them
    is_all: bool = False  # the command does nothing else
    only_reads: bool = False  # and it writes nothing but caches
    counts_warnings: bool = False  # it is told to fail for them
    ruff_ends: tuple[int, ...] = ()  # in the command, of the words `ruff check`

    @classmethod
    def of(cls, command: str, folder: Path) -> "Checks":
        steps = steps_of(command, folder)
        steps = [s for s in steps if s.outputs or not does_nothing(s.program, s.arguments)]
        found = [(step, *tool) for step in steps if (tool := _tool_of(step))]
        is_all = 0 < len(found) == len(steps) and not _SUBSTITUTION.search(command)
        return cls(
            tools=tuple(dict.fromkeys(tool for _, tool, _ in found)),
            is_all=is_all,
            only_reads=is_all
            and not any(
                step.outputs or (tool == "tsc" and "--noEmit" not in words)
                for step, tool, words in found
            ),
            counts_warnings=any(_STRICT.match(word) for _, _, words in found for word in words),
            ruff_ends=tuple(
                word.end
                for step, tool, _ in found
                if tool == "ruff" and step.line and step.line.text == command
                for word in [word for word in step.words if word.text == "check"][:1]
            ),
        )

    def guarded(self, command: str) -> str:
        """Ruff's settings may tell it to rewrite sources, and no variable overrides that."""
        for end in sorted(self.ruff_ends, reverse=True):
            command = f"{command[:end]} --no-fix --no-fix-only{command[end:]}"
        return command

    def guard_variables(self, mypy_cache: Path) -> dict[str, str]:
        by_tool = {
            "mypy": {"MYPY_CACHE_DIR": str(mypy_cache)},
            "ruff": {"RUFF_NO_CACHE": "true", "RUFF_OUTPUT_FORMAT": "concise"},
            "pyright": {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"},  # or it looks for a newer release
        }
        variables = {"npm_config_yes": "false"} if self.needs_node else {}  # or npx installs it
        for tool in self.tools:
            variables |= by_tool.get(tool, {})
        return variables

    @property
    def needs_node(self) -> bool:
        return not {"tsc", "eslint", "pyright"}.isdisjoint(self.tools)

    @property
    def unread_suffixes(self) -> tuple[str, ...]:
        unread = [_UNREAD[tool] for tool in self.tools] if self.is_all else []
        return tuple(sorted(set.intersection(*unread))) if unread else ()


def _tool_of(step: Step) -> tuple[str, list[str]] | None:
    """With its arguments."""
    program, *words = without_launcher([step.program, *step.arguments]) or [""]
    name = program.rpartition("/")[2]
    if (name, *words[:1]) == ("go", "vet"):
        return "go vet", words[1:]
    name = _ALIASES.get(name, name)
    is_a_check = name in _UNREAD and (name != "ruff" or "check" in words[:3])
    return (name, words) if is_a_check else None
