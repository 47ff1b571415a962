"""What `uv run`, `pixi run` and the like do before the tests.

Mouse does not call them, since they may make an environment or install into it.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mouse.model.errors import MouseError
from mouse.model.outcomes import Omission
from mouse.project.manifests import table_in, tool_table
from mouse.project.python_managers import MANAGERS, PIXI, home_of, named_conda_environments
from mouse.project.variables import laid_over
from mouse.runners.python.parsing import Parts, leading_manager, option_values

_FALSE = ("", "0", "false", "no", "off")


class EnvFile(NamedTuple):
    path: Path
    overrides: bool  # variables that are already set


def named_environments(
    manager: Sequence[str], folder: Path, variables: Mapping[str, str]
) -> list[Path] | None:
    """For a command that has no other: where its environment may be. Else None."""
    if prefixes := option_values(manager, "-p", "--prefix"):
        return [folder / os.path.expanduser(prefixes[-1])]
    if names := option_values(manager, "-n", "--name"):
        return list(named_conda_environments(names[-1], variables))
    if "".join(manager[:1]) == "pixi" and (home := home_of(PIXI, folder)):
        active = variables.get("PIXI_ENVIRONMENT_NAME", "default")
        is_here = variables.get("PIXI_PROJECT_ROOT") == str(home)
        names = option_values(manager, "-e", "--environment") or [active if is_here else "default"]
        return [home / ".pixi/envs" / names[-1]]
    return None


def own_environments(
    manager: Sequence[str], folder: Path, variables: Mapping[str, str], *, asks_managers: bool
) -> list[Path] | None:
    """Where the manager would look, whatever else there is. None if that is not known."""
    known = MANAGERS.get("".join(manager[:1]))
    if known is None or (known.is_asked and not asks_managers):
        return None
    home = home_of(known, folder)
    return list(known.environments(home, variables)) if home else None


def not_made(manager: Sequence[str]) -> MouseError:
    known = MANAGERS.get(manager[0])
    make = known.sync if known else f"{manager[0]} env create"
    chosen = [f"--environment {name}" for name in option_values(manager, "-e", "--environment")]
    return MouseError(
        f"the environment of `{' '.join(manager)}` does not exist, and Mouse makes none",
        hint=f"run `{' '.join([make, *chosen])}`",
        code="command_not_found",
    )


def calls_a_script(folder: Path, command: str) -> bool:
    """Whether the `pytest` of `pdm run pytest`, say, is a script of the project's by that name."""
    manager, program = leading_manager(command)
    match manager[:1]:
        case ("pdm",):
            return program in _pdm_scripts(folder)
        case ("pipenv",):
            return program in (table_in(_home(folder, "Pipfile") / "Pipfile", "scripts") or {})
        case ("pixi",):
            return _has_task(tool_table(home_of(PIXI, folder) or folder, "pixi"), program)
    return False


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
    name = "".join(parts.manager[:1])
    if name not in ("uv", "pixi") or {"--no-sync", "--as-is", "--no-install"} & {*parts.manager}:
        return []
    why = f"Mouse installs nothing; run `{MANAGERS[name].sync}`"
    return [Omission(what=f"the sync of `{name} run`", why=why)]


def _is_on(variables: Mapping[str, str], name: str) -> bool:
    return variables.get(name, "").lower() not in _FALSE


def _home(folder: Path, manifest: str) -> Path:
    return next((f for f in (folder, *folder.parents) if (f / manifest).is_file()), folder)


def _has_task(table: object, name: str) -> bool:
    """Each feature and each platform may have tasks of its own."""
    return isinstance(table, dict) and any(
        (key == "tasks" and isinstance(value, dict) and name in value) or _has_task(value, name)
        for key, value in table.items()
    )


def _pdm_scripts(folder: Path, *keys: str) -> dict[str, Any]:
    manifest = _home(folder, "pyproject.toml") / "pyproject.toml"
    return table_in(manifest, "tool", "pdm", "scripts", *keys) or {}


def _pdm_options(folder: Path) -> dict[str, Any]:
    """Those that all of its scripts share."""
    return _pdm_scripts(folder, "_")
