"""pytest's command for a Django project that names its settings only in tox, nox, make or CI."""

import re
from pathlib import Path

from mouse.model.sources import Snapshot
from mouse.project.paths import is_under
from mouse.runners.pytest.layout import settings_in
from mouse.runners.pytest.runner import TOOL
from mouse.runners.python.django_settings import VARIABLE, are_chosen_by, named_in
from mouse.runners.reading import text_of
from mouse.runners.task_files import task_files, tasks_in

# tox.ini and pyproject.toml may hold both pytest's settings and tox's.
_OWN_SECTION = re.compile(r"^\[(?:tool[.:])?pytest\b.*\n(?:(?!\[).*\n?)*", re.M)


def usual_command(root: Path, files: Snapshot, directory: str) -> str | None:
    """pytest-django prefers the variable to this option, so a user's own choice still holds."""
    folder = root / directory
    modules = {module for file in task_files(folder) for module in _named_for_pytest(file)}
    if len(modules) != 1:
        return None
    own = settings_in(folder)
    conftests = (p for p in files if p.endswith("conftest.py") and is_under(p, directory))
    if (own and named_in(_OWN_SECTION.findall(text_of(own)))) or any(
        are_chosen_by(root / path) for path in conftests
    ):
        return None
    return f"python -m pytest -o {VARIABLE}={modules.pop()}"


def _named_for_pytest(file: Path) -> list[str]:
    """A file that does not run the tests may name the settings of a live site."""
    if not (modules := named_in([text_of(file)])):
        return []
    runs_pytest = any(task.is_main and TOOL.recognises(task.command) for task in tasks_in(file))
    return modules if runs_pytest else []
