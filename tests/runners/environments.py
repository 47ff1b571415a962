"""The Pythons, pytests and plug-ins that watched projects use in these tests.

`python -m tests.runners.environments` builds them, with micromamba and uv, in the user's cache.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

from tests.harness import need

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mouse/test-environments"
_PLUGINS = """
    django==5.2.20 freezegun==1.5.5 hypothesis==6.177.3 pyfakefs==6.3.2 pytest-asyncio==1.5.0
    pytest-cov==7.1.0 pytest-django==4.14.0 pytest-randomly==5.1.0 pytest-rerunfailures==16.7
    pytest-xdist==3.9.0
"""
_RECIPES = {
    "python3.9-pytest6": ("3.9", "pytest==6.2.5"),
    "python3.9-pytest7": ("3.9", "pytest==7.0.1 pluggy==1.0.0"),
    "python3.11-pytest8": ("3.11", "pytest==8.4.2" + _PLUGINS),
    "python3.14-pytest9": ("3.14", "pytest==9.2.0" + _PLUGINS),
    "poetry": ("3.11", "poetry==2.5.3"),
}
TOO_OLD, OLDEST, MIDDLE, NEWEST, POETRY = _RECIPES


def program(environment: str, name: str = "python") -> str:
    need(_is_built(environment), f"{environment} (run `python -m tests.runners.environments`)")
    return str(CACHE / environment / "bin" / name)


def _is_built(environment: str) -> bool:
    stamp = CACHE / environment / "recipe"
    return stamp.exists() and stamp.read_text() == repr(_RECIPES[environment])


def _interpreter(version: str) -> Path:
    prefix = CACHE / f"python{version}"
    if not (prefix / "bin/python").exists():
        if not shutil.which("micromamba"):
            sys.exit("The test environments need micromamba; install it and put it on PATH.")
        create = ["micromamba", "create", "-qy", "--override-channels", "-c", "conda-forge"]
        subprocess.run([*create, "-p", prefix, f"python={version}"], check=True)
    return prefix / "bin/python"


def _build(environment: str) -> None:
    version, requirements = _RECIPES[environment]
    folder, uv = CACHE / environment, find_uv_bin()
    subprocess.run([uv, "venv", "-q", "--clear", "-p", _interpreter(version), folder], check=True)
    subprocess.run([uv, "pip", "install", "-q", "-p", folder, *requirements.split()], check=True)
    (folder / "recipe").write_text(repr(_RECIPES[environment]))


if __name__ == "__main__":
    for environment in _RECIPES:
        if not _is_built(environment):
            _build(environment)
