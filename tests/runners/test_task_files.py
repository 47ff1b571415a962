import json
from pathlib import Path

import pytest

from mouse.doctor import linters
from mouse.doctor.other_commands import other_commands
from mouse.project.settings import load_settings
from mouse.runners.detection import find_suites
from mouse.runners.registry import KINDS

WORKFLOW = ".github/workflows/ci.yml"


def write(root: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))


@pytest.mark.parametrize(
    ("runner", "file", "line", "expected"),
    [
        ("pytest", "Makefile", "\t$(RUN) pytest --runslow", "pytest --runslow"),
        ("pytest", "Makefile", "\t@$(PYTHON) -m pytest -m slow", "python -m pytest -m slow"),
        ("pytest", "Makefile", "\t$(RUN) pytest -q $(ARGS)", None),
        ("pytest", "Makefile", "\tpytest\ntest: clean\n\tpytest --slow", "pytest --slow"),
        ("pytest", "tox.ini", "commands = pytest -W error {posargs}", "pytest -W error"),
        ("pytest", "tox.ini", "  coverage run -p -m pytest {posargs}", None),
        ("pytest", "tox.ini", "deps =\n  pytest\ncommands = pytest --slow", "pytest --slow"),
        ("pytest", "pyproject.toml", 'test = "pytest --cov=a"', "pytest --cov=a"),
        ("pytest", "pyproject.toml", 'test = [\n  "pytest",\n]', None),
        ("pytest", "tox.ini", "commands =\n  pytest \\\n    --cov a", "pytest --cov a"),
        (
            "pytest",
            WORKFLOW,
            "  - run: >-\n      python -W error\n      -m coverage run -m pytest\n  - a: b",
            "python -W error -m pytest",
        ),
        ("mocha", WORKFLOW, "  - run: npm run test-ci", "npm run test-ci"),
        ("mocha", WORKFLOW, "  - run: npm ci && pnpm run test", None),
        ("maven", WORKFLOW, "  - run: mvn clean", None),
        ("maven", WORKFLOW, "  - run: mvn install -DskipTests", None),
        ("maven", WORKFLOW, "  - run: mvn -B verify", "mvn -B verify"),
    ],
)
def test_a_differing_test_command_is_found(
    tmp_path: Path, runner: str, file: str, line: str, expected: str | None
) -> None:
    write(tmp_path, {file: f"first:\n{line}\n"})
    reference = {"pytest": "python -m pytest", "mocha": "npm test", "maven": "mvn test"}[runner]

    found = other_commands(tmp_path, reference, KINDS[runner])

    assert [command for _, command in found] == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("file", "text", "arguments"),
    [
        (
            "tox.ini",
            "commands =\n  coverage run -m django test --settings=a.b {posargs}",
            "-m django test --settings=a.b",
        ),
        (
            "tox.ini",
            "setenv =\n  DJANGO_SETTINGS_MODULE = a.b\n"
            "commands = python -b -m coverage run -m django test -v2 {posargs:tests}",
            "-b -m django test tests --settings=a.b",
        ),
        (
            "Makefile",
            "test:\n\tDJANGO_SETTINGS_MODULE=a.b \\\n\t\tdjango-admin test $${ARGS:-tests}",
            "-m django test tests --settings=a.b",
        ),
        (
            "Makefile",
            "export DJANGO_SETTINGS_MODULE = a.b\ntest:\n"
            "\t@ python -W error -m coverage run `which django-admin` test tests",
            "-Werror -m django test tests --settings=a.b",
        ),
        (
            "tox.ini",
            "commands =\n  django-admin test one --settings a.b\n  django-admin test two",
            "-m django test --settings=a.b",
        ),
    ],
)
def test_a_django_app_is_tested_as_its_own_files_say(
    tmp_path: Path, file: str, text: str, arguments: str
) -> None:
    test = "from django.test import TestCase\nclass TestA(TestCase):\n  def test_a(self): pass\n"
    files = {file: f"[testenv]\n{text}\n", "tests/test_a.py": test}
    write(tmp_path, files)

    [suite] = find_suites(tmp_path, load_settings(tmp_path, {}), dict.fromkeys(files, ""), {})

    assert (suite.runner, suite.command) == ("django", f"python {arguments}")


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("", "DJANGO_SETTINGS_MODULE=a.b python runtests.py"),
        ("s.configure()", "python runtests.py"),
    ],
)
def test_a_django_script_that_names_no_settings_gets_those_of_its_caller(
    tmp_path: Path, start: str, expected: str
) -> None:
    files = {
        "runtests.py": f"import django\n{start}\nexecute_from_command_line(['', 'test'])",
        "tests/test_a.py": "class TestA(TestCase):\n  def test_a(self): pass\n",
        "noxfile.py": "def tests(s):\n"
        "  s.run('python', 'runtests.py', env={'DJANGO_SETTINGS_MODULE': 'a.b'})",
    }
    write(tmp_path, files)

    [suite] = find_suites(tmp_path, load_settings(tmp_path, {}), dict.fromkeys(files, ""), {})

    assert suite.command == expected


def test_what_the_test_script_runs_is_neither_another_command_nor_a_missing_check(
    tmp_path: Path,
) -> None:
    scripts = {"test": "mocha && npm run test:types", "test:types": "tsc --noEmit"}
    files = {"package.json": json.dumps({"scripts": scripts}), "tsconfig.json": "{}"}
    files |= {"test/a.js": "", WORKFLOW: "jobs:\n  - run: npm run test:types\n"}
    write(tmp_path, files)
    suites = find_suites(tmp_path, load_settings(tmp_path, {}), dict.fromkeys(files, ""), {})

    assert list(other_commands(tmp_path, "npm test", KINDS["mocha"])) == []
    assert list(linters.examine(tmp_path, files, suites, are_detected=True)) == []
