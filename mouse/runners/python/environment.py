"""Whether a suite has its Python environment, and what changes when that does."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from mouse.project.interpreter import folders_up_to, usual_places
from mouse.project.python_managers import Manager, is_a_stopgap, managers_of, pixi_home
from mouse.runners.protocol import RunnerContext


def absent_manager(context: RunnerContext, python: Path | None) -> Manager | None:
    """The project's manager, if this interpreter only stands in for an environment of its own."""
    if context.python or (python and not is_a_stopgap(python.parent.parent)):
        return None
    found = managers_of(folders_up_to(context.root, context.suite.directory))
    return next((manager for manager, _ in found), None)


def editable_source(info: Path) -> Path | None:
    """For a package's .dist-info folder."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        origin = json.loads((info / "direct_url.json").read_bytes())
        if origin["dir_info"]["editable"]:
            return Path(unquote(urlsplit(origin["url"]).path)).resolve()
    return None


def stopgap_warnings(context: RunnerContext, python: Path) -> list[str]:
    if not (manager := absent_manager(context, python)):
        return []
    return [
        f"No environment of {manager.name} was found, so the tests ran in {python}, which may have"
        f" another version of this project. Run `{manager.sync}`, or set `python`."
    ]


def fingerprints_around(context: RunnerContext, python: Path | None) -> list[str]:
    """Where one may be made that would be preferred, and what says how pixi activates this one."""
    paths = usual_places(
        context.root, context.suite.directory, None, context.variables, found=python
    )
    if python and (home := pixi_home(python.parent.parent)):
        paths += home / "pixi.toml", home / "pyproject.toml"
    return list(map(str, paths))


def fingerprints_of_active(context: RunnerContext, activated: Mapping[str, str]) -> list[str]:
    """For a shell command, which has these variables."""
    prefixes = [Path(activated[key]) for key in ("VIRTUAL_ENV", "CONDA_PREFIX") if key in activated]
    packages = {
        p.resolve() for prefix in prefixes for p in prefix.glob("lib/python*/site-packages")
    }
    python = prefixes[0] / "bin/python" if prefixes else None
    return [*sorted(map(str, packages)), *fingerprints_around(context, python)]
