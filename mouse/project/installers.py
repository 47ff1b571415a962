"""The commands with which a user would install a Python package. Mouse only shows them."""

import os
import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mouse.model.installer import Installer
from mouse.project.interpreter import folders_up_to
from mouse.project.python_managers import (
    CONDA,
    HATCH,
    PIXI,
    Manager,
    conda_file,
    has_package,
    is_a_stopgap,
    is_conda,
    is_environment,
    managers_of,
    pixi_home,
)


def installer_for(
    python: Path, root: Path, directory: str, configured: str | None, environ: Mapping[str, str]
) -> Installer:
    """For the interpreter that a suite was found to use. Its commands are typed at the root."""
    prefix = python.parent.parent
    is_made = bool(configured) or not is_a_stopgap(prefix)
    for manager, folder in managers_of(folders_up_to(root, directory)):
        if not is_made or _owns(manager, folder, prefix, environ, is_configured=bool(configured)):
            installer = _of_manager(manager, folder, python, environ, is_made=is_made)
            there = os.path.relpath(folder, root)
            return installer if there == "." else installer.after(f"cd {shlex.quote(there)}")
    if not is_made and any(prefix.glob("lib/python*/EXTERNALLY-MANAGED")):
        make = f"{shlex.quote(str(python))} -m venv .venv"
        return Installer(add=f"{make} && .venv/bin/python -m pip install")
    return Installer(add=pip_install(python, environ))


def pip_install(python: Path, environ: Mapping[str, str]) -> str:
    """An environment may have no pip, and one that uv made has none unless it was asked for."""
    prefix, typed = python.parent.parent, shlex.quote(str(python))
    if not is_environment(prefix) or has_package(prefix, "pip"):
        return f"{typed} -m pip install"
    if "\nuv = " in _text(prefix / "pyvenv.cfg") or _is_on_path("uv", environ):
        return f"uv pip install --python {typed}"
    return f"{typed} -m ensurepip && {typed} -m pip install"


def _owns(
    manager: Manager, folder: Path, prefix: Path, environ: Mapping[str, str], *, is_configured: bool
) -> bool:
    if manager is CONDA:
        return is_conda(prefix)
    if manager is PIXI:
        return pixi_home(prefix) == folder
    if prefix == folder / ".venv":
        return manager is not HATCH
    if manager.is_asked:  # by default they keep it outside the project
        return not (is_configured or prefix.is_relative_to(folder) or is_conda(prefix))
    return prefix in manager.environments(folder, environ)


def _of_manager(
    manager: Manager, folder: Path, python: Path, environ: Mapping[str, str], *, is_made: bool
) -> Installer:
    prefix = python.parent.parent
    if manager is CONDA:
        programs = (name for name in ("conda", "mamba", "micromamba") if _is_on_path(name, environ))
        usual = "micromamba" if "micromamba" in environ.get("MAMBA_EXE", "") else "conda"
        program, file = next(programs, usual), os.path.basename(conda_file(folder) or "")
        if not is_made:
            return Installer(add=None, sync=f"{program} env create --file {file}")
        place = f"--prefix {shlex.quote(str(prefix))}"
        return Installer(
            add=f"{program} install {place}", sync=f"{program} env update {place} --file {file}"
        )
    if manager is HATCH:  # it has no command that adds a package, and syncs whenever it runs one
        add = pip_install(python, environ)
        return Installer(add=add) if is_made else Installer(add=None, sync=manager.sync)
    if manager is PIXI and is_made and prefix.name != "default":
        return Installer(manager.add, f"{manager.sync} --environment {shlex.quote(prefix.name)}")
    return Installer(manager.add, manager.sync)


def _is_on_path(program: str, environ: Mapping[str, str]) -> bool:
    return bool(shutil.which(program, path=environ.get("PATH", os.defpath)))


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text("utf-8", "replace")
    return ""
