"""The example project, with a migration that notes each build of a test database."""

import re
import shutil
import subprocess
from pathlib import Path

from tests.harness import Project
from tests.runners.environments import MIDDLE, program

EXAMPLE = Path(__file__).parents[2] / "examples/library"
BORROWED = "loans/tests/test_borrowing.py::BorrowingTests::test_a_book_can_be_borrowed_once"
LOAN = "loans/tests/test_models.py::BookTests::test_a_loan_lasts_three_weeks"
SHELVES = "loans/tests/test_models.py::ShelfTests::test_the_migrations_add_the_shelves"
CATALOGUE = "loans/tests/test_pages.py::PageTests::test_the_catalogue_lists_the_books"
ON_LOAN = "loans/tests/test_pages.py::PageTests::test_a_book_shows_that_it_is_on_loan"
VIEW_EDIT = ("loans/views.py", "status=409", "status=410")
FOR_PYTEST = {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = config.settings\n"}

_COUNTS_BUILDS = """
    import os
    from django.db import migrations

    def note(apps, schema_editor):
        with open(os.environ["BUILDS"], "a") as file:
            print(schema_editor.connection.settings_dict["NAME"], file=file)

    class Migration(migrations.Migration):
        dependencies = [("loans", "0002_shelves")]
        operations = [migrations.RunPython(note)]
"""


def library(project: Project, environment: str = MIDDLE, *, runner: str = "django") -> Project:
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    project.write({"loans/migrations/0003_note.py": _COUNTS_BUILDS})
    project.environ = {k: v for k, v in project.environ.items() if not k.startswith("PG")} | {
        "MOUSE_PYTHON": program(environment),
        "MOUSE_RETRIES": "0",
        "BUILDS": str(project.root.parent / "builds"),
    }
    if runner == "pytest":
        project.environ["PYTEST_PLUGINS"] = "pytest_django.plugin"
        project.write(FOR_PYTEST)
    return project


def add_settings(project: Project, text: str) -> None:
    with (project.root / "config/settings.py").open("a") as file:
        file.write(f"{text}\n")


def configure(project: Project, command: str) -> None:
    project.write({"mouse.toml": f"[[suite]]\ncommand = {command!r}\n"})


def builds(project: Project) -> list[str]:
    """The name of the database, for each time that the migrations have run."""
    file = Path(project.environ["BUILDS"])
    return file.read_text().splitlines() if file.exists() else []


def manage(project: Project, *arguments: str) -> subprocess.CompletedProcess[str]:
    bytecode = {"PYTHONPYCACHEPREFIX": str(project.root.parent.parent / "plain-bytecode")}
    return subprocess.run(
        [project.environ["MOUSE_PYTHON"], "manage.py", *arguments],
        cwd=project.root,
        env=project.environ | bytecode,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def own_counts(project: Project, *arguments: str) -> tuple[int, int, int]:
    """Passed, failed and skipped, by `manage.py test` without Mouse."""
    output = manage(project, "test", *arguments).stderr
    ran, closing = re.findall(r"^Ran (\d+) tests? in .*\n\n(.*)", output, re.MULTILINE)[0]
    failed, skipped = (
        sum(map(int, re.findall(rf"(?:\(|, )(?:{words})=(\d+)", closing)))
        for words in ("failures|errors", "skipped|expected failures")
    )
    return int(ran) - failed - skipped, failed, skipped
