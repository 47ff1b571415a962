"""The commands in a project's Makefile, tox.ini, CI files and the like. They are only read."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mouse.runners.reading import text_of

_FILES = (
    "tox.ini",
    "[Mm]akefile",
    "GNUmakefile",
    "[Jj]ustfile",
    "pyproject.toml",
    "hatch.toml",
    ".github/workflows/*.y*ml",
    ".gitlab-ci.yml",
    ".circleci/config.yml",
    ".travis.yml",
    "azure-pipelines.yml",
)
_TASK_IN_TOML = re.compile(r"""test\s*=\s*(?:{\s*cmd\s*=\s*)?(["'])(.+?)\1""")
_PREFIX = re.compile(r"\s*(commands\s*=\s*|(-\s+)?((run|script|command):\s+)?[@+]?)")
_LINE = re.compile(r".*: >-?\n( +).*\n(?:\1.*\n)*|(?:.*\\\n)*.*\n")
# In order. They leave what would be typed by hand.
_PLAINER = (
    (r"{(?:posargs|args):?([^{}]*)}|\$+{\w+:-([^{}]*)}", r"\1\2"),  # a default's value
    (r"(?:\$[({]\w+[)}]|{envpython})(?= +-m )", "python"),
    (r"\${{.*?}}|\$+[({]\w+[)}]", ""),  # such as $(RUN) before the program
    (r"\s+", " "),
    (r"(?:`|\$+\()which (django|pytest)\S*?[`)]", r"-m \1"),
    (r"-m coverage run (?:-\S+ )*?-m ", "-m "),
    (r"coverage run (?:-\S+ )*?-m ", "python -m "),
)


class Task(NamedTuple):
    heading: str  # the line that it is indented under, such as a target of a Makefile
    line: int
    command: str


def task_files(root: Path) -> list[Path]:
    return [file for pattern in _FILES for file in sorted(root.glob(pattern))]


def tasks_in(file: Path) -> Iterator[Task]:
    heading = ""
    for number, line in _joined_lines(text_of(file)):
        heading = line if line[:1].strip() and not line.startswith("#") else heading
        if file.suffix == ".ini" and not heading.startswith("commands"):
            continue
        if file.suffix == ".toml":
            script = found[2] if (found := _TASK_IN_TOML.match(line)) else ""
        elif line.startswith((" ", "\t", "commands")) and not line.rstrip().endswith(":"):
            script = _PREFIX.sub("", line, count=1)
        else:
            continue
        for command in re.split(r"&&|;", script):
            for pattern, plain in _PLAINER:
                command = re.sub(pattern, plain, command)
            yield Task(heading, number, command.strip())


def main_ones(tasks: list[Task]) -> list[Task]:
    """Those of a `test` target, if it has any."""
    return [task for task in tasks if re.match(r"tests? *:", task.heading)] or tasks


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    """A line goes on after a backslash, and through a folded block of YAML."""
    number = 1
    for found in _LINE.finditer(text + "\n"):
        yield number, re.sub(r"(\\|(?<=: )>-?)?\n", " ", found[0]).rstrip()
        number += found[0].count("\n")
