"""Which Python runs the project's tests."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from mouse.model.errors import MouseError

_POETRY_TIMEOUT_S = 20


def find_interpreter(
    root: Path, directory: str, configured: str | None, environ: Mapping[str, str]
) -> Path:
    """An absolute path with its links intact: resolving one would leave the virtual environment."""
    root = root.absolute()
    if configured:
        candidates = _configured(root, configured, environ)
        problem = f"the configured Python {configured!r} is missing or cannot be run"
    else:
        candidates = _detected(root, root / directory, environ)
        problem = "no Python interpreter was found for the project"
    for candidate in candidates:
        if os.path.isfile(candidate) and os.access(candidate, os.X_OK):
            return Path(os.path.abspath(candidate))
    raise MouseError(
        problem,
        hint="set `python` or MOUSE_PYTHON to an interpreter, or leave both out and create a .venv",
        code="command_not_found",
    )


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


def _detected(root: Path, suite: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    folders = [folder for folder in (suite, *suite.parents) if folder.is_relative_to(root)]
    for folder in folders:
        yield folder / ".venv/bin/python"
        yield folder / "venv/bin/python"
    if managed := environ.get("UV_PROJECT_ENVIRONMENT"):
        yield from (folder / managed / "bin/python" for folder in folders)
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if active := environ.get(variable):
            yield Path(active, "bin/python")
    for folder in folders:
        if os.path.isfile(folder / "poetry.lock"):
            yield from _from_poetry(folder, environ)
    yield from _on_path("python3", environ)


def _from_poetry(folder: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    try:
        answer = subprocess.run(
            ["poetry", "env", "info", "--executable"],
            cwd=folder,
            env=environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_POETRY_TIMEOUT_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return  # No Poetry, or it has made no environment yet.
    # Plugins may print notices before the answer.
    yield from (Path(os.fsdecode(line)) for line in answer.stdout.strip().splitlines()[-1:])


def _on_path(command: str, environ: Mapping[str, str]) -> Iterator[Path]:
    if found := shutil.which(command, path=environ.get("PATH", os.defpath)):
        yield Path(found)
