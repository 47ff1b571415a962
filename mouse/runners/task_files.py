"""The commands in a project's Makefile, tox.ini, CI files and the like. They are only read."""

import re
import shlex
from collections.abc import Iterator
from fnmatch import translate
from pathlib import Path
from textwrap import dedent
from typing import Any, NamedTuple

from mouse.project.manifests import table_in
from mouse.runners import noxfiles
from mouse.runners.reading import text_of

_MAKEFILES = ("[Mm]akefile", "GNUmakefile", "[Jj]ustfile")
_FOR_CI = (
    ".github/workflows/*.y*ml",
    ".gitlab-ci.yml",
    ".circleci/config.yml",
    ".travis.yml",
    "azure-pipelines.yml",
)
_FILES = (
    "tox.ini",
    "tox.toml",
    "noxfile.py",
    *_MAKEFILES,
    "pyproject.toml",
    "hatch.toml",
    *_FOR_CI,
)
_IS_A_TASK_FILE = re.compile("|".join(f"(.*/)?{translate(pattern)}" for pattern in _FILES))
_TEST_TARGET = re.compile(r"tests?( [^:]*)?:")
_MAKE_VARIABLE = re.compile(r"^(?:export +)?(\w+) *[?:]?= *([^$#\n]*?)\s*$", re.M)
_MAKE_ARGUMENT = re.compile(r"(?<=[ =])\$[({](\w+)[)}](?! +-m )")
_TOX_IN_TOML = re.compile(r"legacy_tox_ini|env_run_base")
_TASK_IN_TOML = re.compile(r"""test\s*=\s*(?:{\s*cmd\s*=\s*)?(["'])(.+?)\1""")
_PREFIX = re.compile(r"\s*(commands\s*=\s*|(-\s+)?((run|script|command):\s+)?[@+]?)")
_TOX_CONDITION = re.compile(r"^[\w!{},.-]+: +")  # such as `py311-!slow: `
_LINE = re.compile(r".*: >-?\n( +).*\n(?:\1.*\n)*|(?:.*\\\n)*.*\n")
UNKNOWN = "%...%"  # stands for a value that tox, nox or Hatch fills in
# In order. They leave what would be typed by hand.
_PLAINER = (
    (r"{(?:posargs|args):?([^{}]*)}|\$+{\w+:-([^{}]*)}", r"\1\2"),  # a default's value
    (r"(?:\$[({]\w+[)}]|{envpython})(?= +-m )", "python"),
    (r"\${{.*?}}|\$+[({]\w+[)}]|\$+[\w@]+|\d?>&?\s*\S+", ""),  # such as $(RUN) before the program
    (r"{[\w:.]+}", UNKNOWN),
    (r"\s+", " "),
    (
        r"\b(?:uv|hatch|pdm|pipenv|poetry) run .*?(?<!--with )(?<![\w-])(?=python |pytest|coverage )",
        "",
    ),
    (r"(?:`|\$+\()which (django|pytest)\S*?[`)]", r"-m \1"),
    (r"-m coverage run (?:\S+ )*?(?=-m |[^\s-]\S*\.py\b)", ""),
    (r"coverage run (?:\S+ )*?(?=-m |[^\s-]\S*\.py\b)", "python "),
)


class Task(NamedTuple):
    line: int
    command: str
    is_main: bool  # False in a Makefile, unless it is under the `test` target


def task_files(root: Path) -> list[Path]:
    return [file for pattern in _FILES for file in sorted(root.glob(pattern))]


def is_task_file(path: str) -> bool:
    return bool(_IS_A_TASK_FILE.match(path))


def is_for_ci(file: Path) -> bool:
    return any(map(file.match, _FOR_CI))


def is_a_makefile(file: Path) -> bool:
    return any(map(file.match, _MAKEFILES))


def tasks_in(file: Path) -> Iterator[Task]:
    """With the targets that a `test` target depends on."""
    text = text_of(file)
    if file.suffix == ".py":
        for number, command in noxfiles.commands_in(text, unknown=UNKNOWN):
            yield Task(number, _plain(command), True)
        return
    yield from _tasks_by_line(file, text)
    if file.suffix == ".toml" and (start := _TOX_IN_TOML.search(text)):
        tox = table_in(file, *("tool", "tox") * (file.name != "tox.toml")) or {}
        for task in _tasks_by_line(Path("tox.ini"), _as_ini(tox)):
            yield task._replace(line=text.count("\n", 0, start.end()) + 1)


def _as_ini(tox: dict[str, Any]) -> str:
    """The commands of tox's default environment."""
    match tox:
        case {"legacy_tox_ini": str(text)}:
            return dedent(text)
        case {"env_run_base": {"commands": list(commands)}}:
            lists = (words for words in commands if isinstance(words, list))
            lines = (shlex.join(word for word in each if isinstance(word, str)) for each in lists)
            return "commands =" + "".join(f"\n  {line}" for line in lines).replace(
                "'{posargs}'", ""
            )
    return ""


def _tasks_by_line(file: Path, text: str) -> Iterator[Task]:
    heading, has_targets = "", is_a_makefile(file)
    values = dict(_MAKE_VARIABLE.findall(text)) if has_targets else {}
    for number, line in _joined_lines(text):
        heading = line if line[:1].strip() and not line.startswith("#") else heading
        if file.suffix == ".ini" and not heading.startswith("commands"):
            continue
        if has_targets and line == heading and _TEST_TARGET.match(line):
            for target in re.findall(r"[\w-]+", line.partition(":")[2].partition("#")[0]):
                yield Task(number, f"{'just' if 'ust' in file.name else 'make'} {target}", True)
        if file.suffix == ".toml":
            script = found[2] if (found := _TASK_IN_TOML.match(line)) else ""
        elif line.startswith((" ", "\t", "commands")) and not line.rstrip().endswith(":"):
            script = _PREFIX.sub("", line, count=1)
            script = _TOX_CONDITION.sub("", script) if file.suffix == ".ini" else script
        else:
            continue
        for command in re.split(r"&&|;|\s\|+\s|\s#.*", script):
            command = _MAKE_ARGUMENT.sub(lambda found: values.get(found[1], ""), command.strip())
            is_main = not has_targets or bool(_TEST_TARGET.match(heading))
            yield Task(number, _plain(command), is_main)


def main_ones(tasks: list[Task]) -> list[Task]:
    """Those of a `test` target, if it has any."""
    return [task for task in tasks if task.is_main] or tasks


def _plain(command: str) -> str:
    for pattern, plain in _PLAINER:
        command = re.sub(pattern, plain, command)
    return command.strip()


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    """A line goes on after a backslash, and through a folded block of YAML."""
    number = 1
    for found in _LINE.finditer(text + "\n"):
        yield number, re.sub(r"(\\|(?<=: )>-?)?\n", " ", found[0]).rstrip()
        number += found[0].count("\n")
