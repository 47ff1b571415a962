"""What changes when a suite's Python environment does."""

from collections.abc import Mapping
from pathlib import Path

from mouse.project.interpreter import usual_places
from mouse.runners.protocol import RunnerContext


def future_environments(context: RunnerContext, python: Path | None) -> list[str]:
    """An environment that is made later may be preferred to this interpreter."""
    directory, variables = context.suite.directory, context.variables
    return list(map(str, usual_places(context.root, directory, None, variables, found=python)))


def fingerprints_of_active(context: RunnerContext, activated: Mapping[str, str]) -> list[str]:
    """For a shell command, which has these variables."""
    prefixes = [Path(activated[key]) for key in ("VIRTUAL_ENV", "CONDA_PREFIX") if key in activated]
    packages = {
        p.resolve() for prefix in prefixes for p in prefix.glob("lib/python*/site-packages")
    }
    python = prefixes[0] / "bin/python" if prefixes else None
    return [*sorted(map(str, packages)), *future_environments(context, python)]
