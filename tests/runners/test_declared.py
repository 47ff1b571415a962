"""What a project's Makefile and CI files add to its usual test command."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mouse.model.suite import Suite
from mouse.project.settings import load_settings
from mouse.runners.detection import find_suites
from mouse.runners.registry import KINDS
from tests.harness import Project
from tests.runners.test_task_files import WORKFLOW, write

CASE = "import unittest\nclass T(unittest.TestCase):\n  def test_a(self): pass\n"
SCRIPTS = {
    "test": "mocha test/ && tsd",
    "test:types": "tsd",
    "test:slow": "mocha slow/",
    "test-ci": "nyc --reporter=lcov npm test",
}
NOXFILE = """
def tests(session):
    session.run("coverage", "run", "--source", NAME, "-m", "pytest", "-W", "error", *session.posargs)
    session.run(f"{session.bin}/python{session.python}", "-Im", "coverage", "report", "--fail-under=90")
def docs(session):
    session.run("pytest", "--doctest-glob=*.rst", "docs")
"""
PROJECTS = {
    "pytest": {"pytest.ini": "[pytest]\ntestpaths = tests\n", "tests/test_a.py": ""},
    "unittest": {"tests.py": CASE},
    "django": {"manage.py": "import django", "app/tests.py": CASE},
    "mocha": {"package.json": json.dumps({"scripts": SCRIPTS}), "test/a.js": ""},
    "go": {"go.mod": "module a", "a_test.go": ""},
    "cargo": {"Cargo.toml": '[package]\nname = "a"', "src/lib.rs": "#[test]\nfn a() {}"},
    "maven": {"pom.xml": "<project/>"},
    "gradle": {"build.gradle": ""},
    "rspec": {"spec/a_spec.rb": ""},
    "minitest": {"test/a_test.rb": 'require "minitest/autorun"'},
}


def workflow(*commands: str) -> dict[str, str]:
    return {WORKFLOW: "jobs:\n" + "".join(f"  - run: {command}\n" for command in commands)}


def suites_of(root: Path, files: dict[str, str]) -> list[Suite]:
    write(root, files)
    return find_suites(root, load_settings(root, {}), dict.fromkeys(files, ""), {})


def commands(root: Path, files: dict[str, str]) -> tuple[str | None, str | None]:
    """The one that was taken from the files, and the one that is named as not checked."""
    [suite] = suites_of(root, files)
    return suite.command_source and suite.command, suite.other_command and suite.other_command.what


@pytest.mark.parametrize(
    ("runner", "declared", "expected"),
    [
        ("pytest", "uv run --python 3.13 pytest -vv --runslow", "python -m pytest --runslow -v"),
        ("pytest", "pytest -v tests", "python -m pytest -v"),
        (
            "pytest",
            "pytest -W error -W 'ignore:an old' --cov=a -n auto tests | tee log",
            "python -m pytest -W error -W 'ignore:an old'",
        ),
        ("pytest", "python -X dev -m pytest", "python -Xdev -m pytest"),
        ("pytest", "PYTHONWARNINGS=error pytest", "PYTHONWARNINGS=error python -m pytest"),
        ("pytest", "pytest --doctest-modules", "python -m pytest --doctest-modules"),
        (
            "unittest",
            "python -W error -m coverage run -m unittest discover -s .",
            "python -Werror -m unittest discover -s .",
        ),
        ("django", "python -W error manage.py test -v 2", "python -Werror manage.py test"),
        (
            "django",
            "PYTHONDEVMODE=1 coverage run --source . manage.py test",
            "PYTHONDEVMODE=1 python manage.py test",
        ),
        ("cargo", "cargo test --locked", "cargo test --locked"),
        ("cargo", "cargo test --verbose --workspace", "cargo test --workspace"),
    ],
)
def test_an_option_that_only_adds_checks_is_taken(
    tmp_path: Path, runner: str, declared: str, expected: str
) -> None:
    assert commands(tmp_path, PROJECTS[runner] | workflow(declared)) == (expected, None)


@pytest.mark.parametrize(
    ("runner", "declared"),
    [
        ("pytest", "pytest --run-live-tests"),
        ("pytest", "pytest -m slow"),
        ("pytest", "pytest --cov=a --cov-fail-under=90"),
        ("pytest", "coverage report --fail-under=90"),
        ("pytest", "pytest --doctest-modules src"),
        ("pytest", "pytest --doctest-modules --ignore=setup.py"),
        ("pytest", "pytest --runslow -m 'not live'"),
        ("pytest", "pytest -W error tests/unit"),
        ("pytest", "pytest tests examples"),
        ("unittest", "python -W error -m unittest tests.T"),
        ("django", "python manage.py test --settings=a.ci"),
        ("mocha", "npm run test:slow"),
        ("mocha", "npm test -- --forbid-only"),
        ("go", "go test -tags integration ./..."),
        ("cargo", "cargo test --workspace --exclude b"),
        ("maven", "./mvnw -B verify"),
        ("gradle", "./gradlew check"),
        ("rspec", "bundle exec rspec --tag slow"),
        ("minitest", "bin/rails db:test:prepare test test:system"),
    ],
)
def test_any_other_difference_is_named(tmp_path: Path, runner: str, declared: str) -> None:
    assert commands(tmp_path, PROJECTS[runner] | workflow(declared)) == (None, declared)


@pytest.mark.parametrize(
    ("runner", "declared"),
    [
        ("pytest", "pytest -ra --cov a --cov-report=xml --junitxml=r.xml -m 'not slow' tests/unit"),
        ("pytest", "PYTHONPATH=src python -Wa -m pytest $ARGS > log 2>&1"),
        ("pytest", "pip install pytest"),
        ("django", "python manage.py test --parallel --noinput app"),
        ("django", "python manage.py migrate"),
        ("mocha", "npm run test:types"),
        ("mocha", "npm run test-ci"),
        ("go", "go test -v -race -coverprofile=c.out ./..."),
        ("maven", "mvn -B install -DskipTests"),
    ],
)
def test_a_command_that_checks_no_more_changes_nothing(
    tmp_path: Path, runner: str, declared: str
) -> None:
    assert commands(tmp_path, PROJECTS[runner] | workflow(declared)) == (None, None)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (workflow("pytest", "pytest -W error"), (None, "pytest -W error")),
        (
            workflow("pytest") | {".github/workflows/nightly.yml": "jobs:\n  run: pytest --slow"},
            (None, "pytest --slow"),
        ),
        (workflow("pytest", "pytest -v"), (None, None)),
        (workflow("pytest --slow", "pytest --slow -v"), ("python -m pytest --slow", None)),
        (workflow("TOKEN=secret pytest"), (None, "TOKEN=... pytest")),
        (
            workflow("pytest --cov") | {".coveragerc": "[report]\nfail_under = 90"},
            (None, "pytest --cov"),
        ),
        ({"Makefile": "test:\n\t@flake8 src\n\tpytest\n"}, (None, "flake8 src")),
        ({"Makefile": "test: clean lint  ## all\n\tpytest\n"}, (None, "make lint")),
        (workflow("flake8", "pytest"), (None, None)),
        (
            {"Makefile": "ARGS ?= --slow\ntest:\n\tpytest $(ARGS)"},
            ("python -m pytest --slow", None),
        ),
        (workflow("coverage run -m pytest", "coverage report"), (None, None)),
        (
            workflow("coverage run -m pytest", "coverage report")
            | {"setup.cfg": "[coverage:run]\nplugins = covdefaults"},
            (None, "coverage report"),
        ),
        (
            {"tox.ini": "[testenv]\nset_env =\n  PYTHONDEVMODE = 1\ncommands = pytest"},
            ("PYTHONDEVMODE=1 python -m pytest", None),
        ),
        (
            {"noxfile.py": NOXFILE},
            ("python -m pytest -W error", "python -m coverage report --fail-under=90"),
        ),
        (
            {"tox.ini": "[testenv]\ncommands =\n  a: pytest --ds=a\n  !a-py311: pytest --ds=b"},
            (None, "pytest --ds=a"),
        ),
        ({"noxfile.py": "def tests(:"}, (None, None)),
        (
            {"pyproject.toml": '[tool.tox]\nlegacy_tox_ini = """\ncommands = pytest --slow\n"""'},
            ("python -m pytest --slow", None),
        ),
        (
            {
                "tox.toml": '[env_run_base]\ncommands = [["pytest", "--slow", {replace = "posargs"}]]'
            },
            ("python -m pytest --slow", None),
        ),
        ({"Makefile": "live:\n\tpytest --slow --live\n"}, (None, None)),
        (
            {"Makefile": "test: clean\n\tpytest --runslow\nfast:\n\tpytest\n"},
            ("python -m pytest --runslow", None),
        ),
        (
            {"tox.ini": "[testenv]\ncommands = pytest --strict-markers --basetemp={envtmpdir}"},
            ("python -m pytest --strict-markers", None),
        ),
        (
            {"tox.ini": "[testenv]\nsetenv =\n  PYTHONWARNINGS = error\ncommands = pytest"},
            ("PYTHONWARNINGS=error python -m pytest", None),
        ),
        (
            workflow("pytest --slow --live") | {"mouse.toml": '[[suite]]\ncommand = "pytest"'},
            (None, None),
        ),
    ],
)
def test_the_files_must_agree_and_a_configured_command_stands(
    tmp_path: Path, files: dict[str, str], expected: tuple[str | None, str | None]
) -> None:
    assert commands(tmp_path, PROJECTS["pytest"] | files) == expected


WORDS = r"""
    pytest python -m unittest manage.py test npm run go cargo mvn ./gradlew rake uv discover
    -W error -X dev --runslow --workspace --cov -k A=b PYTHONWARNINGS=error
    ' " ` $( ) { } ; && | > # \ $A {posargs} é -Werror;rm -W`rm` -W$(rm)
"""


@given(
    runner=st.sampled_from(sorted(PROJECTS)),
    file=st.sampled_from([WORKFLOW, "Makefile", "tox.ini"]),
    start=st.sampled_from(["", "pytest", "python -W error -m unittest", "npm test", "cargo test"]),
    words=st.lists(st.sampled_from([*WORDS.split(), "\n\t"]), max_size=6),
)
def test_whatever_a_file_holds_mouse_takes_only_a_plain_command(
    tmp_path_factory: pytest.TempPathFactory, runner: str, file: str, start: str, words: list[str]
) -> None:
    text = f"{'commands =' if file == 'tox.ini' else 'test:'}\n\t{' '.join([start, *words])}\n"

    taken, _ = commands(tmp_path_factory.mktemp("project"), PROJECTS[runner] | {file: text})

    assert not taken or KINDS[runner].recognises(taken)


def test_a_script_that_adds_a_coverage_threshold_is_taken(tmp_path: Path) -> None:
    files = PROJECTS["mocha"] | workflow("npm run test-ci") | {".nycrc": '{"check-coverage":true}'}

    assert commands(tmp_path, files) == ("npm run test-ci", None)


def test_the_roots_files_are_followed_only_for_a_single_suite(tmp_path: Path) -> None:
    def inside(folder: str) -> dict[str, str]:
        return {f"{folder}/{path}": text for path, text in PROJECTS["pytest"].items()}

    files = inside("api") | workflow("pytest --slow")
    assert commands(tmp_path, files) == ("python -m pytest --slow", None)

    first, second = suites_of(tmp_path, files | inside("worker"))
    assert (first.command, second.command) == (None, None)
    assert (first.other_command.what, second.other_command) == ("pytest --slow", None)


def test_the_advice_for_a_coverage_threshold_checks_it(project: Project) -> None:
    files = {
        "shop.py": "def unused():\n    pass\n",
        "test_it.py": "import shop\ndef test_it(): pass",
    }
    project.write(files | workflow("coverage run -m pytest", "coverage report --fail-under 60"))

    [omitted] = project.run("--all")["not_checked"]

    answer = project.mouse(*omitted["why"].split("`")[1].split()[1:], "--json")
    assert (answer.exit_code, answer.report["coverage"]["threshold"]) == (1, 60)


def test_imports_that_bare_pytest_would_miss_are_still_pointed_out(project: Project) -> None:
    files = {"shop.py": "", "tests/test_it.py": "import shop\ndef test_it(): pass"}
    project.write(files | workflow("pytest -v"))

    [warning] = project.run("--all")["warnings"]

    assert "shop" in warning


def test_the_verdict_follows_an_edit_to_the_ci_file(project: Project) -> None:
    test = "import warnings\ndef test_it(): warnings.warn('old', DeprecationWarning)"
    project.write({"test_it.py": test} | workflow("pytest"))
    assert project.mouse("wait").exit_code == 0

    project.write(workflow("pytest -p live"))
    answer = project.mouse("wait")
    assert answer.exit_code == 0
    assert f"not checked: pytest -p live ({WORKFLOW} runs it; to check it" in answer.out

    project.write(workflow("pytest -W error"))
    report = project.mouse("wait", "--json").report
    assert (report["status"], report["not_checked"]) == ("fail", [])
    assert report["suites"][0]["reference_command"] == "python -m pytest -W error"
    assert f"since {WORKFLOW} runs `pytest -W error`" in project.mouse("doctor").out
