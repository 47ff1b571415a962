"""The text of a project's unit, and of the file that holds its environment."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.project.variables import steady_variables

_UNWRITABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_NO_PROGRAMS_NAME = re.compile(r"""["'\\]""")
# One of these anywhere would make systemd refuse the whole file.
_NOT_TEXT = re.compile("[\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]")


def unit_text(root: Path, python: str, environment_file: Path, *, unset: Sequence[str]) -> str:
    if _UNWRITABLE.search(str(environment_file)):
        raise MouseError(
            f"a unit cannot name the folder {str(environment_file.parent)!r}",
            hint="set XDG_STATE_HOME to a path of printable characters",
        )
    command = [python, "-P", "-m", "mouse", "-C", str(root), "watch"]
    if _NO_PROGRAMS_NAME.search(python) or _UNWRITABLE.search(python):
        command.insert(0, "/usr/bin/env")  # systemd takes these characters only in an argument
    pattern = glob.escape(str(environment_file).replace("\\", "\\\\"))
    shown = _UNWRITABLE.sub("?", str(root)).rstrip("\\")
    own = {
        "Description": [f"Description=Mouse watching {_literal(shown)}"],
        "ExecStart": [
            f"ExecStart=:{' '.join(map(_word, command))}",
            f"EnvironmentFile={_literal(pattern)}",
            *(f"UnsetEnvironment={name}" for name in unset),
        ],
    }
    template = files(__package__).joinpath("mouse@.service").read_text(encoding="utf-8")
    lines = (new for old in template.splitlines() for new in own.get(old.partition("=")[0], [old]))
    return "".join(f"{line}\n" for line in lines)


def lasting_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """Those that mean something outside this terminal, and that systemd can pass on."""
    own = {name: value for name, value in environ.items() if name.startswith("MOUSE_")}
    return {
        name: value
        for name, value in sorted((steady_variables(environ) | own).items())
        if name.isascii() and name.isidentifier() and not _NOT_TEXT.search(value)
    }


def environment_text(variables: Mapping[str, str]) -> str:
    escaped = {name: re.sub(r'["\\`$]', r"\\\g<0>", value) for name, value in variables.items()}
    return "".join(f'{name}="{value}"\n' for name, value in escaped.items())


def _literal(text: str) -> str:
    return text.replace("%", "%%")


def _word(text: str) -> str:
    if re.fullmatch(r"[\w./-]+", text):
        return text
    escaped = re.sub(r'["\\]', r"\\\g<0>", _literal(text))
    return f'"{_UNWRITABLE.sub(_as_bytes, escaped)}"'


def _as_bytes(found: re.Match[str]) -> str:
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(found[0]))
