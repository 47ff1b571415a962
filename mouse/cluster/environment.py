"""What a suite runs in, in a form that two machines can compare, and the variables that it gets."""

import os
import platform
import re
import sys
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from mouse.model.history import Facts
from mouse.project.secrets import holds_secret
from mouse.project.variables import is_volatile
from mouse.runners.protocol import Environment

_MOST_DIFFERENCES = 5
_INSTALLERS = ("pip", "uv", "wheel")
# Each machine has its own.
_OF_THE_MACHINE = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|HOST(NAME)?|DISPLAY|MAIL|TMP(DIR)?|TEMP|VIRTUAL_ENV.*|PYTHONHOME"
    r"|(XDG|_?CONDA|MAMBA|PYENV|PIXI|LD|DYLD|DASK|BLACKBOARD|PIP|UV|npm|NPM)_.*|(?i:.*_proxy)"
)
# Dask's nanny sets these for its own process.
_OF_DASK = re.compile(r"DASK_.*|PYTHONHASHSEED|MALLOC_TRIM_THRESHOLD_")


def facts_of(environment: Environment, root: Path) -> Facts:
    """An editable package's version may name a commit, and its files are what counts."""
    facts = {**environment.facts, "the platform": f"{sys.platform} {platform.machine()}"}
    for name, source in environment.editable.items():
        inside = source.is_relative_to(root.resolve())
        facts[name] = f"editable from {'the project' if inside else source}"
    return {name: each for name, each in facts.items() if name not in ("CI", *_INSTALLERS)}


def differences(here: Facts, there: Facts) -> str:
    """Empty if there is none."""
    found = [
        f"{name} is {there.get(name, 'missing')} there and {here.get(name, 'missing')} here"
        for name in sorted(here | there, key=lambda name: not (name in here and name in there))
        if here.get(name) != there.get(name)
    ]
    more = len(found) - _MOST_DIFFERENCES
    return ", ".join(found[:_MOST_DIFFERENCES]) + (f", and {more} more" if more > 0 else "")


def variables_to_send(variables: Mapping[str, str], named: Collection[str]) -> dict[str, str]:
    """`named` are globs of those that are sent whatever they hold."""
    return {
        name: value
        for name, value in variables.items()
        if any(fnmatchcase(name, each) for each in named)
        or not (is_volatile(name) or holds_secret(name, value) or _OF_THE_MACHINE.fullmatch(name))
    }


def variables_on_a_worker(sent: Mapping[str, str], sent_root: str, root: Path) -> dict[str, str]:
    """Its own, under those that were sent. Where a tool such as a JDK lies is its own affair."""
    variables = {name: value for name, value in os.environ.items() if not _OF_DASK.fullmatch(name)}
    for name, value in sent.items():
        moved = moved_to(root, value, sent_root)
        is_a_place = moved == value and os.path.isabs(value) and os.pathsep not in value
        if not (is_a_place and name in variables):
            variables[name] = moved
    return variables


def moved_to(root: Path | str, text: str, old_root: str) -> str:
    return re.sub(rf"{re.escape(old_root)}(?![\w.-])", lambda _: str(root), text)
