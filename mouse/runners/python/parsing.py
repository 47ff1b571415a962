"""Takes a command apart, if it is certain to do nothing but start one of Python's test tools."""

import glob
import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import NamedTuple

_QUOTED = r"""'[^']*'|"(?:[^"\\$`]|\\[^$`\n])*"|\\."""
_WORD = re.compile(rf"""(?!#)(?:{_QUOTED}|[^\s;&|<>(){{}}$`'"\\])+""")
_WORDS = re.compile(rf"(?:(?>{_WORD.pattern})(?:[ \t]+|$))+")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PYTHON = re.compile(r"python[\d.]*")
# These say only which environment is meant, what is installed first, and how much is printed.
_UV_FLAGS = {"--frozen", "--locked", "--no-sync", "--offline", "--quiet", "-q", "--no-progress"}
_UV_FLAGS |= {"--dev", "--all-extras", "--all-groups", "--all-packages", "--no-env-file", "--"}
_CONDA = {"--no-capture-output", "--live-stream"}, {"-n", "--name", "-p", "--prefix"}
_MANAGERS: dict[str, tuple[Collection[str], Collection[str]]] = {  # flags, and options with a value
    "uv": (_UV_FLAGS, {"--extra", "--group", "--env-file"}),
    "pixi": ({"--frozen", "--locked", "--as-is", "--no-install", "-q"}, {"-e", "--environment"}),
    **dict.fromkeys(("poetry", "pdm", "pipenv"), ((), ())),
    **dict.fromkeys(("conda", "mamba", "micromamba"), _CONDA),
}
# Not -E or -I, under which Python would ignore the variable that keeps bytecode out of the project.
_PYTHON_FLAG = re.compile(r"-[bBOPsuq]+|-W.+|-X(?!pycache_prefix).+")


@dataclass(frozen=True, kw_only=True)
class Parts:
    variables: dict[str, str]
    manager: tuple[str, ...]  # such as `uv run --frozen`
    program: str  # an interpreter, or the tool's own script
    python_flags: tuple[str, ...] | None  # None for the script
    script: str | None = None  # one of the project's, which the interpreter runs
    words: tuple[str, ...]  # the tool's arguments, as they were typed

    def arguments(self, folder: Path) -> list[str]:
        """As a shell in this folder would pass them now."""
        return [argument for word in self.words for argument in _expanded(word, folder)]

    def manager_values(self, option: str) -> list[str]:
        return option_values(self.manager, option)


class Tool(NamedTuple):
    name: str  # as in `python -m NAME`
    probe: str  # the module of `_mouse_probe` that starts it
    programs: tuple[str, ...] = ()
    settings_files: tuple[str, ...] = ()  # that it looks for in the folder where it runs
    takes_scripts: bool = False  # a script of the project's may start it

    def recognises(self, command: str) -> bool:
        return self.parse(command) is not None

    def parse(self, command: str) -> Parts | None:
        command = command.replace("\\\n", "").strip()
        if not _WORDS.fullmatch(command):
            return None
        words = _WORD.findall(command)
        variables = {}
        while words and _ASSIGNMENT.match(words[0]):
            name, _, value = _unquoted(words.pop(0)).partition("=")
            if name == "PATH" or "~" in value:
                return None
            variables[name] = value
        manager = _take_manager(words)
        if manager[:1] == ("uv",) and words[:1] == ["-m"]:
            words.insert(0, "python")
        program = os.path.expanduser(_unquoted(words.pop(0))) if words else ""
        flags = script = None
        if self.takes_scripts and program.endswith(".py") and ("/" in program or manager):
            words.insert(0, shlex.quote(program))
            program = "python"
        if _PYTHON.fullmatch(os.path.basename(program)):
            flags = _take_python_flags(words)
            if words[:2] == ["-m", self.name]:
                del words[:2]
            elif self.takes_scripts and words and _unquoted(words[0]).endswith(".py"):
                script = _unquoted(words.pop(0))
            else:
                return None
        elif os.path.basename(program) not in self.programs:
            return None
        return Parts(
            variables=variables,
            manager=manager,
            program=program,
            python_flags=flags,
            script=script,
            words=tuple(words),
        )


def option_values(words: Sequence[str], *options: str) -> list[str]:
    return [value for name, value in pairwise(words) if name in options]


def leading_manager(command: str) -> tuple[tuple[str, ...], str]:
    """The `uv run` or the like that any command starts with, and the word that follows it."""
    words = list(dropwhile(_ASSIGNMENT.match, _WORD.findall(command)))
    manager = _take_manager(words)
    return manager, "".join(words[:1])


def without_launcher(words: Sequence[str]) -> list[str]:
    """A tool and its arguments, without the `uv run`, `uvx` or `python -m` that starts it."""
    rest = [shlex.quote(word) for word in words[words[:1] == ["uvx"] :]]
    _take_manager(rest)
    rest = list(map(_unquoted, rest))
    if rest and _PYTHON.fullmatch(os.path.basename(rest[0])) and "-m" in rest[:4]:
        return rest[rest.index("-m") + 1 :]
    return rest


def _take_manager(words: list[str]) -> tuple[str, ...]:
    if len(words) < 2 or words[0] not in _MANAGERS or words[1] != "run":
        return ()
    taken = [words.pop(0), words.pop(0)]
    flags, options = _MANAGERS[taken[0]]
    while words:
        name, equals, value = _unquoted(words[0]).partition("=")
        if name in options and (equals or len(words) > 1):
            words.pop(0)
            taken += name, value if equals else _unquoted(words.pop(0))
        elif words[0] in flags:
            taken.append(words.pop(0))
        else:
            break
    return tuple(taken)


def _take_python_flags(words: list[str]) -> tuple[str, ...]:
    flags = []
    while words:
        count = 2 if words[0] in ("-W", "-X") else 1
        flag = "".join(map(_unquoted, words[:count]))
        if not _PYTHON_FLAG.fullmatch(flag):
            break
        flags.append(flag)
        del words[:count]
    return tuple(flags)


def _unquoted(word: str) -> str:
    return shlex.split(word)[0]


def _expanded(word: str, folder: Path) -> Iterator[str]:
    home = os.path.expanduser if word.startswith("~") else str
    matches = []
    if re.search(r"[*?\[]", re.sub(_QUOTED, "", word)):
        pattern = re.sub(_QUOTED, lambda quoted: glob.escape(_unquoted(quoted[0])), word)
        matches = sorted(glob.glob(home(pattern), root_dir=folder))
    yield from matches or [home(_unquoted(word))]
