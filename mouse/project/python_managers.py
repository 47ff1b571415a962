"""Where uv, Poetry and their like keep a project's environment. Nothing here makes or syncs one."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mouse.project.manifests import table_in, tool_table
from mouse.project.subprocesses import capture

Variables = Mapping[str, str]

_TIMEOUT_S = 20
_CONDA_FILES = ("environment.yml", "environment.yaml")
_CONDA_KEY = r"""^{}:[ \t]*["']?([^"'#\r\n]*[^"'#\s])"""


class Manager(NamedTuple):
    name: str
    manages: Callable[[Path], bool]  # the project in this folder
    # That project's environments, the likeliest first. They may not exist.
    environments: Callable[[Path, Variables], Iterable[Path]]
    # Files and folders that change when it makes one, as far as its variables say.
    stores: Callable[[Path, Variables], Iterable[Path]]
    sync: str  # the command that makes the environment and fills it
    add: str | None  # the command that adds a package for development
    is_asked: bool = False  # `environments` waits for its program


def managers_of(folders: Iterable[Path]) -> Iterator[tuple[Manager, Path]]:
    for folder in folders:
        yield from ((manager, folder) for manager in MANAGERS.values() if manager.manages(folder))


def home_of(manager: Manager, folder: Path) -> Path | None:
    """The project that its commands work on when they are run in this folder."""
    return next(filter(manager.manages, (folder, *folder.parents)), None)


def is_environment(prefix: Path) -> bool:
    return os.path.isfile(prefix / "pyvenv.cfg") or is_conda(prefix)


def is_conda(prefix: Path) -> bool:
    return os.path.isdir(prefix / "conda-meta")


def is_conda_base(prefix: Path) -> bool:
    """Many shells activate it as they start, so it says nothing about the project."""
    return os.path.isdir(prefix / "condabin")


def is_a_stopgap(prefix: Path) -> bool:
    """Whether it is a Python that all projects share, which any of their own would replace."""
    return not is_environment(prefix) or is_conda_base(prefix)


def pixi_home(prefix: Path) -> Path | None:
    return prefix.parents[2] if prefix.parts[-3:-1] == (".pixi", "envs") else None


def has_package(prefix: Path, name: str) -> bool:
    return any(prefix.glob(f"lib/python*/site-packages/{name}"))


def named_conda_environments(name: str, variables: Variables) -> Iterator[Path]:
    """Without conda itself, which is often only a function of the user's shell."""
    home = _home(variables)
    listed = (variables.get(key, "") for key in ("CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"))
    stores = [Path(each) for folders in listed for each in folders.split(os.pathsep) if each]
    conda = os.path.dirname(os.path.dirname(variables.get("CONDA_EXE", "")))
    roots = [Path(root) for root in (variables.get("MAMBA_ROOT_PREFIX"), conda) if root]
    registered = [Path(line) for line in _text(_conda_register(variables)).splitlines() if line]
    if name == "base":
        yield from (*roots, *filter(is_conda_base, registered))
        return
    stores += [root / "envs" for root in (*roots, home / ".conda")]
    yield from (store / name for store in stores)
    yield from (each for each in registered if (each.parent.name, each.name) == ("envs", name))


def conda_file(folder: Path) -> Path | None:
    return next(filter(os.path.isfile, (folder / name for name in _CONDA_FILES)), None)


def _conda_environments(folder: Path, variables: Variables) -> Iterator[Path]:
    file = conda_file(folder)
    text = _text(file) if file else ""
    if name := re.search(_CONDA_KEY.format("name"), text, re.MULTILINE):
        yield from named_conda_environments(name[1], variables)
    if prefix := re.search(_CONDA_KEY.format("prefix"), text, re.MULTILINE):
        yield folder / os.path.expanduser(prefix[1])


def _conda_register(variables: Variables) -> Path:
    """conda, Mamba and micromamba all list there what they make."""
    return _home(variables) / ".conda/environments.txt"


def _uv_environments(folder: Path, variables: Variables) -> list[Path]:
    return [folder / (variables.get("UV_PROJECT_ENVIRONMENT") or ".venv")]


def _poetry_environments(folder: Path, variables: Variables) -> list[Path]:
    answer = _ask(["poetry", "env", "info", "--executable"], folder, variables)
    return [python.parent.parent for python in answer[-1:]]


def _poetry_stores(folder: Path, variables: Variables) -> list[Path]:
    usual = _user_folder(variables, "XDG_CACHE_HOME", ".cache", "Caches") / "pypoetry"
    cache = Path(variables.get("POETRY_CACHE_DIR") or usual)
    return [Path(variables.get("POETRY_VIRTUALENVS_PATH") or cache / "virtualenvs")]


def _pipenv_environments(folder: Path, variables: Variables) -> list[Path]:
    return [python.parent.parent for python in _ask(["pipenv", "--py"], folder, variables)[-1:]]


def _pipenv_stores(folder: Path, variables: Variables) -> list[Path]:
    data = Path(variables.get("XDG_DATA_HOME") or _home(variables) / ".local/share")
    return [Path(variables.get("WORKON_HOME") or data / "virtualenvs")]


def _pdm_environments(folder: Path, variables: Variables) -> list[Path]:
    """PDM itself is not asked, since it makes an environment in order to answer."""
    saved = variables.get("PDM_PYTHON") or _text(folder / ".pdm-python").strip()
    return [(folder / saved).parent.parent] if saved else []


def _hatch_environments(folder: Path, variables: Variables) -> list[Path]:
    if (tool_table(folder, "hatch", "env") or {}).get("requires"):
        return []  # Hatch would install these plug-ins before it answered
    defined = tool_table(folder, "hatch", "envs") or {}
    for_tests = (name for name in ("test", "tests", "hatch-test") if name in defined)
    names: list[str] = [variables.get("HATCH_ENV", ""), *for_tests, "default", "hatch-test"]

    def holds_a_copy(name: str) -> bool:
        """Tests would then load the project as it was when it was installed."""
        own, default = (tool_table(folder, "hatch", "envs", key) or {} for key in (name, "default"))
        return (default | own).get("dev-mode") is False

    return _for_tests_first(
        prefix
        for name in dict.fromkeys(names)
        if name and not holds_a_copy(name)
        for prefix in _ask(["hatch", "env", "find", "--", name], folder, variables)
    )


def _hatch_stores(folder: Path, variables: Variables) -> list[Path]:
    usual = _user_folder(variables, "XDG_DATA_HOME", ".local/share", "Application Support")
    return [Path(variables.get("HATCH_DATA_DIR") or usual / "hatch") / "env/virtual"]


def _pixi_environments(folder: Path, variables: Variables) -> list[Path]:
    store = folder / ".pixi/envs"
    active = Path(variables.get("CONDA_PREFIX", ""))
    usual = _for_tests_first(store / name for name in ("default", "test", "tests", "dev"))
    return [active, *usual] if active.parent == store else usual


def _for_tests_first(prefixes: Iterable[Path]) -> list[Path]:
    return sorted(prefixes, key=lambda prefix: not has_package(prefix, "pytest"))


def _ask(question: list[str], folder: Path, variables: Variables) -> list[Path]:
    try:
        answer = capture(question, cwd=folder, variables=variables, timeout_s=_TIMEOUT_S)
        answer.check_returncode()
    except (OSError, subprocess.SubprocessError):
        return []  # It is not installed, or has made no environment yet.
    # Plug-ins may print notices too.
    return [Path(os.fsdecode(line)) for line in answer.stdout.splitlines() if line[:1] == b"/"]


def _has(*names: str) -> Callable[[Path], bool]:
    return lambda folder: any(os.path.isfile(folder / name) for name in names)


def _is_poetrys(folder: Path) -> bool:
    is_declared = table_in(folder / "pyproject.toml", "tool", "poetry") is not None
    return is_declared or _has("poetry.lock")(folder)


def _text(file: Path) -> str:
    with suppress(OSError, ValueError):
        return file.read_text("utf-8-sig") if os.path.isfile(file) else ""
    return ""


def _home(variables: Variables) -> Path:
    return Path(variables.get("HOME") or os.path.expanduser("~"))


def _user_folder(variables: Variables, variable: str, usual: str, on_macos: str) -> Path:
    default = f"Library/{on_macos}" if sys.platform == "darwin" else usual
    return Path(variables.get(variable) or _home(variables) / default)


UV = Manager("uv", _has("uv.lock"), _uv_environments, lambda *_: (), "uv sync", "uv add --dev")
PIXI = Manager(
    "pixi",
    lambda folder: tool_table(folder, "pixi") is not None,
    _pixi_environments,
    lambda folder, _: [folder / f".pixi/envs/{name}/bin/python" for name in ("default", "test")],
    "pixi install",
    "pixi add",
)
POETRY = Manager(
    "poetry",
    _is_poetrys,
    _poetry_environments,
    _poetry_stores,
    "poetry install",
    "poetry add --group dev",
    is_asked=True,
)
PIPENV = Manager(
    "pipenv",
    _has("Pipfile"),
    _pipenv_environments,
    _pipenv_stores,
    "pipenv install --dev",
    "pipenv install --dev",
    is_asked=True,
)
PDM = Manager(
    "pdm",
    _has(".pdm-python", "pdm.lock"),
    _pdm_environments,
    lambda folder, _: [folder / ".pdm-python"],
    "pdm install",
    "pdm add --dev",
)
HATCH = Manager(
    "hatch",
    lambda folder: bool(tool_table(folder, "hatch", "envs")),
    _hatch_environments,
    _hatch_stores,
    "hatch env create",
    None,
    is_asked=True,
)
CONDA = Manager(
    "conda",
    _has(*_CONDA_FILES),
    _conda_environments,
    lambda _, variables: [_conda_register(variables)],
    "conda env create",
    None,
)
MANAGERS = {manager.name: manager for manager in (UV, PIXI, POETRY, PIPENV, PDM, HATCH, CONDA)}
