"""Which projects and commands are Django's."""

import sys
from pathlib import Path

import pytest

from mouse.project.settings import Settings, SuiteSettings
from mouse.runners.detection import find_suites
from tests.django.support import library
from tests.harness import Project

MANAGE = "from django.core.management import execute_from_command_line\n"
CASE = "from django.test import TestCase\nclass It(TestCase):\n    def test_it(self): pass\n"
FUNCTION = "def test_it(db): pass\n"
STUB = "from django.test import TestCase\n\n# Create your tests here.\n"
SCRIPT = "from django.test.utils import get_runner\nget_runner(settings)().run_tests(['tests'])\n"
SITE = {"manage.py": MANAGE, "shop/tests.py": CASE}
DJANGO, PYTEST = ("django", ".", "python manage.py test"), ("pytest", ".", None)


def suites(root: Path, files: dict[str, str], command: str | None = None) -> list[tuple]:
    Project(root, {}).write(files)
    tables = [SuiteSettings(command=command)] if command else []
    found = find_suites(root, Settings(python=sys.executable, suite=tables), files)
    return [(suite.runner, suite.directory, suite.command) for suite in found]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (SITE, [DJANGO]),
        ({"manage.py": "\ufeff" + MANAGE.replace("\n", "\r\n"), "tests/test_a.py": CASE}, [DJANGO]),
        (SITE | {"a/test_a.py": CASE, "tools/test_tool.py": FUNCTION}, [DJANGO]),
        (SITE | {"pytest.ini": "[pytest]\n"}, [PYTEST]),
        (SITE | {"conftest.py": "", "shop/test_a.py": CASE}, [PYTEST]),
        ({"manage.py": MANAGE, "shop/test_a.py": FUNCTION}, [PYTEST]),
        ({"manage.py": "import flask\n", "test_a.py": FUNCTION}, [PYTEST]),
        (
            {"my café/manage.py": MANAGE, "my café/a/test_a.py": CASE},
            [("django", "my café", DJANGO[2])],
        ),
        ({"demo/manage.py": MANAGE, "demo/tests.py": STUB, "tests/test_a.py": FUNCTION}, [PYTEST]),
        ({"runtests.py": SCRIPT, "tests/test_a.py": CASE}, [("django", ".", "python runtests.py")]),
        ({"runtests.py": "import pytest, django\n", "tests/test_a.py": FUNCTION}, [PYTEST]),
    ],
)
def test_with_no_settings(tmp_path: Path, files: dict[str, str], expected: list[tuple]) -> None:
    assert suites(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        ("./manage.py test --keepdb", "django"),
        ("DB=x uv run manage.py test shop", "django"),
        ("python -Wa 'my site/manage.py' test --parallel 2", "django"),
        ("django-admin test --settings=a", "django"),
        ("python -m django test", "django"),
        ("python run.py", "django"),
        ("python manage.py behave", "command"),
        ("python other.py test", "command"),
        ("python manage.py test && flake8", "command"),
    ],
)
def test_a_command(tmp_path: Path, command: str, runner: str) -> None:
    assert suites(tmp_path, SITE | {"run.py": SCRIPT}, command) == [(runner, ".", command)]


TOX = "[testenv]\nsetenv = DJANGO_SETTINGS_MODULE = config.settings\ncommands = pytest\n"
NAMED = "python -m pytest -o DJANGO_SETTINGS_MODULE=config.settings"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"tox.ini": TOX}, NAMED),
        ({"tox.ini": f"[pytest]\npython_files = *.py\n{TOX}"}, NAMED),
        ({"Makefile": "test:\n\tpytest --ds config.settings -v\n"}, f"{NAMED} -v"),
        ({"tox.ini": "[testenv]\ncommands =\n  py3{11,12}: pytest --ds=config.settings"}, NAMED),
        ({"tox.ini": "[testenv]\ncommands =\n  a: pytest --ds=a\n  b: pytest --ds=b"}, None),
        ({"tox.ini": TOX, "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = other\n"}, None),
        ({"tox.ini": TOX, "tests/conftest.py": "settings.configure()"}, None),
        ({"Makefile": "deploy:\n\tDJANGO_SETTINGS_MODULE=live ./manage.py migrate\n"}, None),
    ],
)
def test_pytest_gets_the_only_settings_that_its_callers_name(
    tmp_path: Path, files: dict[str, str], expected: str | None
) -> None:
    assert suites(tmp_path, {"tests/test_a.py": FUNCTION} | files) == [("pytest", ".", expected)]


def test_pytest_says_what_to_set_and_then_follows_tox_unless_the_variable_is_set(
    project: Project,
) -> None:
    library(project, runner="pytest").write({"pytest.ini": "[pytest]\n"})
    [issue] = project.run("--all")["environment_issues"]
    assert "DJANGO_SETTINGS_MODULE" in issue["issue"] and ".env.test" in issue["suggestion"]

    project.write({"tox.ini": TOX})
    assert project.run("--all")["status"] == "pass"

    project.write({"tox.ini": TOX.replace("config.", "missing.")})
    project.write({".env.test": "DJANGO_SETTINGS_MODULE=config.settings\n"})
    assert project.run("--all")["status"] == "pass"
