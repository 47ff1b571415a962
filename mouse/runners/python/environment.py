"""What changes when a suite's Python environment does."""

from collections.abc import Mapping
from pathlib import Path

from mouse.project.interpreter import usual_places
from mouse.project.python_managers import pixi_home
from mouse.runners.protocol import RunnerContext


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
