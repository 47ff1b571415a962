"""The variables of a shell in which a Python environment is active."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mouse.project.python_managers import is_conda, pixi_home
from mouse.project.subprocesses import capture

_TIMEOUT_S = 30
_SOURCES_THEM = 'for script; do . "$script"; done >&2; exec /usr/bin/env -0'
_THE_SHELLS_OWN = {"_", "SHLVL", "PWD", "OLDPWD"}


def activated(interpreter: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """Quick, since it leaves out what `scripted_variables` gives."""
    variables, prefix = dict(environ), interpreter.parent.parent
    if os.path.isfile(prefix / "pyvenv.cfg"):
        variables["VIRTUAL_ENV"] = str(prefix)
        variables.pop("PYTHONHOME", None)
    elif not is_conda(prefix):
        return variables
    elif variables.get("CONDA_PREFIX") != str(prefix):
        name = prefix.name if prefix.parent.name == "envs" else str(prefix)
        variables |= {"CONDA_PREFIX": str(prefix), "CONDA_DEFAULT_ENV": name}
        with suppress(OSError, ValueError, KeyError, TypeError):
            variables |= json.loads((prefix / "conda-meta/state").read_bytes())["env_vars"]
    folders = variables.get("PATH", os.defpath).split(os.pathsep)
    was_active = str(prefix) in (environ.get("VIRTUAL_ENV"), environ.get("CONDA_PREFIX"))
    if not (was_active and str(interpreter.parent) in folders):
        variables["PATH"] = os.pathsep.join([str(interpreter.parent), *folders])
    return variables


def scripted_variables(interpreter: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """What conda's `activate.d` and pixi's `[activation]` add. It waits for their scripts."""
    prefix = interpreter.parent.parent
    if not is_conda(prefix) or environ.get("CONDA_PREFIX") == str(prefix):
        return {}
    before = activated(interpreter, environ)
    after = _from_pixi(prefix, environ) or _from_scripts(prefix, before)
    return {name: value for name, value in after.items() if before.get(name) != value}


def _from_pixi(prefix: Path, environ: Mapping[str, str]) -> dict[str, str]:
    if not (home := pixi_home(prefix)):
        return {}
    # With `--as-is` it neither installs nor writes its lock file.
    question = ["pixi", "shell-hook", "--as-is", "--json", f"--environment={prefix.name}"]
    with suppress(OSError, subprocess.SubprocessError, ValueError, KeyError, TypeError):
        answer = capture(question, cwd=home, variables=environ, timeout_s=_TIMEOUT_S)
        return dict(json.loads(answer.stdout)["environment_variables"])
    return {}


def _from_scripts(prefix: Path, variables: Mapping[str, str]) -> dict[str, str]:
    if not (scripts := sorted(prefix.glob("etc/conda/activate.d/*.sh"))):
        return {}
    shell = shutil.which("bash") or "/bin/sh"  # many of them need Bash
    try:
        command = [shell, "-c", _SOURCES_THEM, shell, *map(str, scripts)]
        answer = capture(command, cwd=prefix, variables=variables, timeout_s=_TIMEOUT_S)
    except (OSError, subprocess.SubprocessError):
        return {}
    pairs = (os.fsdecode(entry).partition("=") for entry in answer.stdout.split(b"\0") if entry)
    return {name: value for name, _, value in pairs if name not in _THE_SHELLS_OWN}
