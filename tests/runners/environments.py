"""The Pythons, runners and plug-ins that watched projects use in these tests.

`python -m tests.runners.environments` builds them in the user's cache, with micromamba, uv and npm.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from uv import find_uv_bin

from tests.harness import need
from tests.jvm import toolchains
from tests.platforms import old_sqlite

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mouse/test-environments"
_PLUGINS = """
    django==5.2.20 freezegun==1.5.5 hypothesis==6.177.3 pyfakefs==6.3.2 pytest-asyncio==1.5.0
    pytest-cov==7.1.0 pytest-django==4.14.0 pytest-randomly==5.1.0 pytest-rerunfailures==16.7
    pytest-xdist==3.9.0 psycopg[binary]==3.3.11
"""
_FOR_SET_UPS = """
    behave==1.3.3 pytest==9.2.0 pytest-cov==7.1.0 pytest-env==1.11.2
    pytest-rerunfailures==16.7 pytest-timeout==2.4.0 pytest-xdist==3.9.0
    python-dotenv==1.2.4 syrupy==8.0.1
"""
_RECIPES = {
    "python3.9-pytest6": ("3.9", "pytest==6.2.5"),
    "python3.9-pytest7": ("3.9", "behave==1.3.3 pytest==7.0.1 pluggy==1.0.0"),
    "python3.11-pytest8": ("3.11", "pytest==8.4.2" + _PLUGINS),
    "python3.14-pytest9": ("3.14", "pytest==9.2.0" + _PLUGINS),
    "set-ups": ("3.11", _FOR_SET_UPS),
    "poetry": ("3.11", "poetry==2.5.3"),
    "managers": ("3.11", "hatch==1.18.2 pdm==2.29.4 pipenv==2026.20.3"),
    "native": ("3.11", "cython==3.3.2 pytest==8.4.2 setuptools==84.2.1"),
    "s3": ("3.11", "flask==3.1.3 flask-cors==6.1.0 moto[s3]==5.2.7"),
}
TOO_OLD, OLDEST, MIDDLE, NEWEST, SET_UPS, POETRY, MANAGERS, NATIVE, S3 = _RECIPES
MAVEN, GRADLE = _JVM_RECIPES = {"maven": toolchains.MAVEN, "gradle": toolchains.GRADLE}
_NODE = "node"
LLVM_COV, NEWEST_NODE, PIXI, DELVE, NEOVIM = _CONDA_RECIPES = {
    "llvm-cov": "cargo-llvm-cov=0.8.5 llvm-tools-22=22.1.2",  # LLVM's version must be that of rustc
    "node24": "nodejs=24.16.0",
    "pixi": "pixi=0.69.0",
    "delve": "delve=1.26.0 --no-deps",  # with its dependencies it would bring a Go of its own
    "neovim": "nvim=0.12.2",
}
CODE_SERVER = "code-server"
_ON_DEMAND = {CODE_SERVER: "code-server=4.114.0"}  # large, and only for `--thorough`
_CONDA_RECIPES |= old_sqlite.RECIPES
_NODE_PACKAGES = """
    @playwright/test@1.66.1 @vitest/coverage-v8@4.1.12 c8@12.0.0 jest@30.5.2 mocha@12.0.3
    nyc@18.0.0 tape@5.11.0 ts-jest@29.4.12 typescript@5.9.3 vitest@4.1.12
    concurrently@9.2.5 cross-env@10.1.0 dotenv@18.0.10 dotenv-cli@11.1.0 eslint@10.17.0
    jest-junit@17.0.0 npm-run-all2@8.0.4 pnpm@10.34.10 prettier@3.10.3 tsx@4.23.16 yarn@1.22.22
    nx@24.1.1 pyright@1.1.414 turbo@2.11.18
"""
_CREATE = ["micromamba", "create", "-qy", "--override-channels", "-c", "conda-forge"]
_GO_SEED = 'package seed\nimport "testing"\nfunc TestSeed(t *testing.T) {}\n'


def program(environment: str, name: str = "python") -> str:
    need(_is_built(environment), f"{environment} (run `python -m tests.runners.environments`)")
    return str(CACHE / environment / "bin" / name)


def bare_python(environment: str = MIDDLE) -> str:
    """The interpreter that an environment was made from, which has none of its packages."""
    return os.path.realpath(program(environment))


def node_modules() -> Path:
    need(_is_built(_NODE), "the Node packages (run `python -m tests.runners.environments`)")
    return CACHE / _NODE / "node_modules"


def location(environment: str) -> Path:
    need(_is_built(environment), f"{environment} (run `python -m tests.runners.environments`)")
    return CACHE / environment


def on_demand(environment: str) -> Path:
    if shutil.which("micromamba"):
        _build_in_turn("micromamba", {environment: _build_with_conda})
    return location(environment)


def _recipe(environment: str) -> str:
    if environment in _ON_DEMAND:
        return _ON_DEMAND[environment]
    if environment in _JVM_RECIPES:
        return _JVM_RECIPES[environment]
    if environment in _CONDA_RECIPES:
        return _CONDA_RECIPES[environment]
    return _NODE_PACKAGES if environment == _NODE else repr(_RECIPES[environment])


def _is_built(environment: str) -> bool:
    stamp = CACHE / environment / "recipe"
    return stamp.exists() and stamp.read_text() == _recipe(environment)


def _interpreter(version: str) -> Path:
    prefix = CACHE / f"python{version}"
    if not (prefix / "bin/python").exists():
        subprocess.run([*_CREATE, "-p", prefix, f"python={version}"], check=True)
    return prefix / "bin/python"


def _build(environment: str) -> None:
    version, requirements = _RECIPES[environment]
    folder, uv = CACHE / environment, find_uv_bin()
    subprocess.run([uv, "venv", "-q", "--clear", "-p", _interpreter(version), folder], check=True)
    subprocess.run([uv, "pip", "install", "-q", "-p", folder, *requirements.split()], check=True)


def _build_node(environment: str) -> None:
    install = ["npm", "install", "--silent", "--no-audit", "--no-fund", "--no-package-lock"]
    subprocess.run([*install, "--prefix", CACHE / environment, *_NODE_PACKAGES.split()], check=True)


def _build_with_conda(environment: str) -> None:
    subprocess.run([*_CREATE, "-p", CACHE / environment, *_recipe(environment).split()], check=True)


def _fill_go_cache() -> None:
    """Compiling the standard library for `-race` takes most of a minute, too long for any one test."""
    if shutil.which("go"):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "go.mod").write_text("module seed\n")
            Path(folder, "seed_test.go").write_text(_GO_SEED)
            subprocess.run(["go", "test", "-race", "-cover"], cwd=folder, stdout=subprocess.DEVNULL)


def _build_in_turn(installer: str, builders: dict[str, Callable[[str], None]]) -> None:
    for environment, build in builders.items():
        if shutil.which(installer) and not _is_built(environment):
            build(environment)
            (CACHE / environment / "recipe").write_text(_recipe(environment))


def main() -> None:
    """What needs a missing installer is left out, and its tests are then skipped."""
    by_installer: dict[str, dict[str, Callable[[str], None]]] = {
        "npm": {_NODE: _build_node},
        "mvn": {MAVEN: lambda name: toolchains.build_maven(CACHE / name)},
        "micromamba": dict.fromkeys(_RECIPES, _build)
        | dict.fromkeys(_CONDA_RECIPES, _build_with_conda)
        | {GRADLE: lambda name: toolchains.build_gradle(CACHE / name)},
    }
    with ThreadPoolExecutor() as pool:
        pool.submit(_fill_go_cache)
        list(pool.map(_build_in_turn, by_installer, by_installer.values()))


if __name__ == "__main__":
    main()
