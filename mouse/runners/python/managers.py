"""What `uv run`, `pdm run` and `pipenv run` do before the tests, apart from choosing a Python.

Mouse does not call them, since they may make an environment or install into it.
"""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mouse.model.outcomes import Omission
from mouse.project.variables import laid_over
from mouse.runners.python.parsing import Parts
from mouse.runners.reading import content_of

_FALSE = ("", "0", "false", "no", "off")


class EnvFile(NamedTuple):
    path: Path
    overrides: bool  # variables that are already set


def env_files(parts: Parts, folder: Path, variables: Mapping[str, str]) -> list[EnvFile]:
    """Whether or not they exist. An earlier one wins."""
    match parts.manager[:1]:
        case ("uv",) if "--no-env-file" not in parts.manager:
            if _is_on(variables, "UV_NO_ENV_FILE"):
                return []
            names = parts.manager_values("--env-file") or variables.get("UV_ENV_FILE", "").split()
            return [EnvFile(folder / name, overrides=False) for name in reversed(names)]
        case ("pipenv",) if not _is_on(variables, "PIPENV_DONT_LOAD_ENV"):
            name = variables.get("PIPENV_DOTENV_LOCATION") or _home(folder, "Pipfile") / ".env"
            return [EnvFile(folder / name, overrides=True)]
        case ("pdm",):
            named = _pdm_options(folder).get("env_file")
            overrides = isinstance(named, dict)
            named = named.get("override") if isinstance(named, dict) else named
            if isinstance(named, str):
                return [EnvFile(_home(folder, "pyproject.toml") / named, overrides)]
    return []


def managed_variables(parts: Parts, folder: Path, variables: Mapping[str, str]) -> dict[str, str]:
    result = dict(variables)
    for file in env_files(parts, folder, variables):
        loaded = laid_over(result, file.path)
        result = loaded if file.overrides else loaded | result
    if parts.manager[:1] == ("pdm",) and isinstance(own := _pdm_options(folder).get("env"), dict):
        result |= {name: str(value) for name, value in own.items()}
    return result


def omissions(parts: Parts) -> list[Omission]:
    if parts.manager[:1] != ("uv",) or "--no-sync" in parts.manager:
        return []
    return [Omission(what="the sync of `uv run`", why="Mouse installs nothing; run `uv sync`")]


def _is_on(variables: Mapping[str, str], name: str) -> bool:
    return variables.get(name, "").lower() not in _FALSE


def _home(folder: Path, manifest: str) -> Path:
    return next((f for f in (folder, *folder.parents) if (f / manifest).is_file()), folder)


def _pdm_options(folder: Path) -> dict[str, Any]:
    """Those that all of its scripts share."""
    content = content_of(_home(folder, "pyproject.toml") / "pyproject.toml")
    with suppress(ValueError, KeyError, TypeError):
        return dict(tomllib.loads(content.decode())["tool"]["pdm"]["scripts"]["_"])
    return {}
