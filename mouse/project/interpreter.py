"""Which Python runs the project's tests."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.project.activation import activated as activated
from mouse.project.activation import scripted_variables
from mouse.project.python_managers import (
    PIXI,
    is_a_stopgap,
    is_conda_base,
    is_environment,
    managers_of,
)

_USUAL_NAMES = (".venv", "venv")
_RARER_NAMES = ("env", ".conda")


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
        environments = _environments(root, directory, environ, asks_managers=asks_managers)
        candidates = chain(pythons_of(environments), _on_path("python3", environ))
        problem = "no Python interpreter was found for the project"
    if found := first_runnable(candidates):
        return found
    raise MouseError(
        problem,
        hint="set `python` or MOUSE_PYTHON to an interpreter, or leave both out and create a .venv",
        code="command_not_found",
    )


def interpreter_if_any(
    root: Path, directory: str, configured: str | None, environ: Mapping[str, str]
) -> Path | None:
    """For a command in any language: never merely the one on PATH. It may wait for a manager."""
    root = root.absolute()
    if configured:
        return first_runnable(_configured(root, configured, environ))
    return first_runnable(pythons_of(_environments(root, directory, environ, asks_managers=True)))


def activated_if_any(
    root: Path, directory: str, configured: str | None, environ: Mapping[str, str]
) -> dict[str, str]:
    """For a command in any language. It may wait for a manager, so call it in a thread."""
    found = interpreter_if_any(root, directory, configured, environ)
    return (
        activated(found, environ) | scripted_variables(found, environ) if found else dict(environ)
    )


def usual_places(
    root: Path,
    directory: str,
    configured: str | None,
    environ: Mapping[str, str] | None = None,
    *,
    found: Path | None = None,
) -> list[Path]:
    """What changes when an environment is made that would be preferred to `found`."""
    if configured:
        return list(_configured(root, configured, {"PATH": ""}))
    homes = sorted({root, root / directory})
    places = list(pythons_of(home / name for home in homes for name in _USUAL_NAMES))
    if not found or is_a_stopgap(found.parent.parent):
        for manager, folder in managers_of(folders_up_to(root, directory)):
            places += manager.stores(folder, environ or {})
    return places


def folders_up_to(root: Path, directory: str) -> list[Path]:
    suite = root / directory
    return [folder for folder in (suite, *suite.parents) if folder.is_relative_to(root)]


def pythons_of(environments: Iterable[Path]) -> Iterator[Path]:
    return (prefix / "bin/python" for prefix in environments)


def first_runnable(candidates: Iterator[Path]) -> Path | None:
    runnable = (each for each in candidates if os.path.isfile(each) and os.access(each, os.X_OK))
    return next((Path(os.path.abspath(each)) for each in runnable), None)


def _configured(root: Path, configured: str, environ: Mapping[str, str]) -> Iterator[Path]:
    named = root / os.path.expanduser(configured)
    yield named
    yield named / "bin/python"
    if "/" not in configured:
        yield from _on_path(configured, environ)


def _environments(
    root: Path, directory: str, environ: Mapping[str, str], *, asks_managers: bool
) -> Iterator[Path]:
    folders = folders_up_to(root, directory)
    yield from (folder / name for folder in folders for name in _USUAL_NAMES)
    if managed := environ.get("UV_PROJECT_ENVIRONMENT"):
        yield from (folder / managed for folder in folders)
    for folder in filter(PIXI.manages, folders):
        yield from PIXI.environments(folder, environ)
    active = [Path(environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if environ.get(name)]
    yield from (prefix for prefix in active if not is_conda_base(prefix))
    for manager, folder in managers_of(folders):
        if asks_managers or not manager.is_asked:
            yield from manager.environments(folder, environ)
    yield from filter(is_environment, (f / name for f in folders for name in _RARER_NAMES))
    yield from active


def _on_path(command: str, environ: Mapping[str, str]) -> Iterator[Path]:
    if found := shutil.which(command, path=environ.get("PATH", os.defpath)):
        yield Path(found)
