"""Finds the runner's own command line in a package's scripts, without running them."""

import glob
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from mouse.runners.node.manifest import Manifest

_TOKEN = re.compile(
    r"""(?P<redirection>\d*[<>]+&?\s*[^\s;&|]+)|(?P<separator>[;&|()\n]+)"""
    r"""|(?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"""
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})")
_BIN = re.compile(r"node_modules/(?:\.bin/|@)?_?(vitest|jest|mocha|playwright)\b")
_RUNNERS = {"vitest": "vitest", "jest": "jest", "mocha": "mocha", "_mocha": "mocha"}
_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
_PASS_THROUGH = {"cross-env", "env", "export", "exec", "time", "npx", "pnpx", "bunx"}
_WRAPPERS = {"c8", "nyc", "dotenv", "xvfb-run"}  # with options of their own
_SEQUENCERS = {"run-s", "run-p", "npm-run-all"}
_PROGRAMS = {*_RUNNERS, *_MANAGERS, *_PASS_THROUGH, "playwright", "node", "tsx"}
_ELSEWHERE = re.compile(r"-[rwCF]|--(recursive|workspaces?|filter|prefix|dir|cwd)(=.*)?")
_DEEPEST_SCRIPT = 8


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """One start of a runner. Its words are as the script has them, quotes and all."""

    runner: str
    program: str
    words: tuple[str, ...] = ()
    node_words: tuple[str, ...] = ()  # options for node itself
    wrapper: tuple[str, ...] = ()  # the program that starts it, such as c8, and that one's options
    assignments: Mapping[str, str] = field(default_factory=dict)

    @property
    def needs_a_shell(self) -> bool:
        """Whether another command's output is among its arguments."""
        unquoted = (word for word in self.words if not word.startswith("'"))
        return any(re.search(r"`|\$(\(|$)", word) for word in unquoted)

    @property
    def globs(self) -> list[str]:
        """The words that the shell would expand."""
        return [
            word for word in self.words if re.search(r"[*?[]", word) and _value(word, {}) == word
        ]

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        variables = dict(inherited)
        for name, word in self.assignments.items():
            variables[name] = _value(word, variables)
        return variables

    def arguments(self, folder: Path, variables: Mapping[str, str]) -> list[str]:
        """As the shell would pass them."""
        arguments = []
        for word in self.words:
            value = _value(word, variables)
            matches = sorted(glob.glob(word, root_dir=folder)) if word in self.globs else []
            arguments += matches or ([value] if value or word[0] in "'\"" else [])
        return arguments

    def node_options(self, variables: Mapping[str, str]) -> list[str]:
        return [_value(word, variables) for word in self.node_words]


def runner_behind(folder: Path, command: str) -> str | None:
    """The runner that a command such as `npm test` starts in this folder."""
    found = invocations(command, Manifest(folder).table("scripts"))
    return found[0].runner if found and not found[0].needs_a_shell else None


def invocations(command: str, scripts: Mapping[str, str], depth: int = 0) -> list[Invocation]:
    found: list[Invocation] = []
    exported: dict[str, str] = {}
    for words in _commands(command) if depth < _DEEPEST_SCRIPT else ():
        if words[0] == "cd":
            break  # what follows is another folder's suite
        assignments = exported if words[0] == "export" else dict(exported)
        for each in _unwrapped(words, assignments, scripts, depth):
            found.append(replace(each, assignments={**assignments, **each.assignments}))
    return found


def _commands(line: str) -> Iterator[list[str]]:
    words: list[str] = []
    for token in _TOKEN.finditer(f"{line};" if "\0" not in line else ""):
        if token["separator"] and words:
            yield words
            words = []
        elif not token.lastgroup:
            words.append(token[0])


def _unwrapped(
    words: list[str], assignments: dict[str, str], scripts: Mapping[str, str], depth: int
) -> list[Invocation]:
    while words:
        first, *words = words
        program = _value(first, {}).rpartition("/")[2].partition("@")[0]
        if assignment := _ASSIGNMENT.fullmatch(first):
            assignments[assignment[1]] = assignment[2]
        elif program in _WRAPPERS:
            start = next((i for i, w in enumerate(words) if w in _PROGRAMS), len(words))
            found = _unwrapped(words[start:], assignments, scripts, depth)
            wrapper = (program, *words[:start])
            return [replace(each, wrapper=each.wrapper or wrapper) for each in found]
        elif program in _SEQUENCERS:
            named = (n for word in words for n in scripts if fnmatchcase(n, _value(word, {})))
            return invocations(";".join(scripts[name] for name in named), scripts, depth + 1)
        elif program in _MANAGERS:
            own = words[: words.index("--")] if "--" in words else words
            if any(map(_ELSEWHERE.fullmatch, own if program == "npm" else own[:2])):
                break
            while words and (words[0] in ("run", "run-script") or words[0].startswith("-")):
                words = words[1:]
            name = _value(words[0], {}) if words else ""
            if script := scripts.get("test" if name == "t" else name):
                extra = " ".join(word for word in words[1:] if word not in ("--", "--silent"))
                return invocations(f"{script} {extra}", scripts, depth + 1)
        elif program not in _PASS_THROUGH and not first.startswith("-"):
            return _direct(program, words)
    return []


def _direct(program: str, words: list[str]) -> list[Invocation]:
    if program == "playwright" and words[:1] == ["test"]:
        return [Invocation(runner="playwright", program=program, words=tuple(words[1:]))]
    if program in ("node", "tsx"):
        for index, word in enumerate(words):
            if named := _BIN.search(word):
                found = _direct(named[1], words[index + 1 :])
                return [replace(each, node_words=tuple(words[:index])) for each in found]
    runner = "node:test" if program in ("node", "tsx") and "--test" in words else None
    runner = runner or _RUNNERS.get(program)
    return [Invocation(runner=runner, program=program, words=tuple(words))] if runner else []


def _value(word: str, variables: Mapping[str, str]) -> str:
    text = "".join(shlex.split(word))
    if word.startswith("'"):
        return text
    return _VARIABLE.sub(lambda use: variables.get(use[1] or use[2]) or use[3] or "", text)


def without_options(arguments: list[str], *, flags: str = "", valued: str = "") -> list[str]:
    """Drops these options, named with spaces between; a `valued` one takes the next word along."""
    kept, is_a_value = [], False
    for argument in arguments:
        name = argument.partition("=")[0]
        if name not in (*flags.split(), *valued.split()) and not is_a_value:
            kept.append(argument)
        is_a_value = not is_a_value and argument in valued.split()
    return kept
