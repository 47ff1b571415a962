"""Which Python runs the project's tests."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.project.subprocesses import capture

_MANAGER_TIMEOUT_S = 20


def find_interpreter(
    root: Path,
    directory: str,
    configured: str | None,
    environ: Mapping[str, str],
    *,
    asks_managers: bool = True,
) -> Path:
    """An absolute path with its links intact: resolving one would leave the virtual environment."""
    root = root.absolute()
    if configured:
        candidates = _configured(root, configured, environ)
        problem = f"the configured Python {configured!r} is missing or cannot be run"
    else:
        candidates = _detected(root, root / directory, environ, asks_managers=asks_managers)
        problem = "no Python interpreter was found for the project"
    if found := _first_runnable(candidates):
        return found
    raise MouseError(
        problem,
        hint="set `python` or MOUSE_PYTHON to an interpreter, or leave both out and create a .venv",
        code="command_not_found",
    )


def activated(interpreter: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """The variables of a shell in which this interpreter's environment is active."""
    variables, prefix = dict(environ), interpreter.parent.parent
    if os.path.isfile(prefix / "pyvenv.cfg"):
        variables["VIRTUAL_ENV"] = str(prefix)
        variables.pop("PYTHONHOME", None)
    elif not os.path.isdir(prefix / "conda-meta"):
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


def activated_if_any(
    root: Path, directory: str, configured: str | None, environ: Mapping[str, str]
) -> dict[str, str]:
    """For any command. Quick: no package manager is asked, and a project may have no Python."""
    root = root.absolute()
    if configured:
        candidates = _configured(root, configured, environ)
    else:
        candidates = _nearby(_folders(root, root / directory), environ)
    found = _first_runnable(candidates)
    return activated(found, environ) if found else dict(environ)


def usual_places(root: Path, directory: str, configured: str | None) -> list[Path]:
    """Where one may yet be made, apart from the folders of PATH."""
    if configured:
        return list(_configured(root, configured, {"PATH": ""}))
    return [
        home / name / "bin/python"
        for home in (root / directory, root)
        for name in (".venv", "venv")
    ]


def _configured(root: Path, configured: str, environ: Mapping[str, str]) -> Iterator[Path]:
    named = root / os.path.expanduser(configured)
    yield named
    yield named / "bin/python"
    if "/" not in configured:
        yield from _on_path(configured, environ)


def _first_runnable(candidates: Iterator[Path]) -> Path | None:
    runnable = (each for each in candidates if os.path.isfile(each) and os.access(each, os.X_OK))
    return next((Path(os.path.abspath(each)) for each in runnable), None)


def _folders(root: Path, suite: Path) -> list[Path]:
    return [folder for folder in (suite, *suite.parents) if folder.is_relative_to(root)]


def _nearby(folders: list[Path], environ: Mapping[str, str]) -> Iterator[Path]:
    for folder in folders:
        yield folder / ".venv/bin/python"
        yield folder / "venv/bin/python"
    if managed := environ.get("UV_PROJECT_ENVIRONMENT"):
        yield from (folder / managed / "bin/python" for folder in folders)


def _detected(
    root: Path, suite: Path, environ: Mapping[str, str], *, asks_managers: bool
) -> Iterator[Path]:
    folders = _folders(root, suite)
    yield from _nearby(folders, environ)
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if active := environ.get(variable):
            yield Path(active, "bin/python")
    for folder in folders:
        if asks_managers and os.path.isfile(folder / "poetry.lock"):
            yield from _from_manager(["poetry", "env", "info", "--executable"], folder, environ)
        if asks_managers and os.path.isfile(folder / "Pipfile"):
            yield from _from_manager(["pipenv", "--py"], folder, environ)
        with suppress(OSError, ValueError):
            yield folder / (folder / ".pdm-python").read_text("utf-8").strip()
    yield from _on_path("python3", environ)


def _from_manager(question: list[str], folder: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    try:
        answer = capture(question, cwd=folder, variables=environ, timeout_s=_MANAGER_TIMEOUT_S)
        answer.check_returncode()
    except (OSError, subprocess.SubprocessError):
        return  # It is not installed, or has made no environment yet.
    # Plugins may print notices before the answer.
    yield from (Path(os.fsdecode(line)) for line in answer.stdout.strip().splitlines()[-1:])


def _on_path(command: str, environ: Mapping[str, str]) -> Iterator[Path]:
    if found := shutil.which(command, path=environ.get("PATH", os.defpath)):
        yield Path(found)
