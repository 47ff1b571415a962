"""pytest: its plug-ins and their settings."""

from benchmarks.setups.model import Replace, Setup, Step
from benchmarks.setups.python_projects import (
    APP,
    BREAK,
    FIX,
    checking,
    project,
    pytest_setup,
    settings,
)

_UNTESTED = Step({"app.py": f"{APP}\ndef unused():\n    x = 1\n    return x\n"}, False, True)
_SNAPSHOT = "def test_{0}(snapshot):\n    assert '{0}' == snapshot\n"
_STORED = "# serializer version: 1\n# name: test_{0}\n  '{0}'\n# ---\n"

SETUPS: list[Setup] = [
    pytest_setup(
        name="pytest-cov: --cov-fail-under",
        steps=[
            project(settings("addopts = --cov --cov-fail-under=90 --cov-report=html")),
            _UNTESTED,
        ],
        not_checked=["coverage threshold"],
        in_ci=True,
    ),
    pytest_setup(
        name="pytest-cov: fail_under in pyproject.toml, with xdist",
        steps=[
            project(
                settings("addopts = --cov=app -n 2"),
                {"pyproject.toml": "[tool.coverage.report]\nfail_under = 90\n"},
            ),
            _UNTESTED,
            Step({"app.py": APP}, passes=True),
        ],
    ),
    pytest_setup(
        name="xdist: the code rejects a worker's name",
        steps=[
            project(
                settings("addopts = -n 2"),
                {"names.py": "def check(name):\n    assert name\n"},
                checking(
                    "names.check('test_' + os.environ.get('PYTEST_XDIST_WORKER', 'main'))",
                    "names, os",
                ),
            ),
            Step({"names.py": Replace("assert name", "assert not name[-1].isdigit()")}, False),
        ],
        in_ci=True,
    ),
    pytest_setup(
        name="xdist: workers collect a set in different orders",
        steps=[
            project(
                settings("addopts = -n 2"),
                {
                    "tests/test_set.py": """
                        import pytest, string

                        @pytest.mark.parametrize("letter", sorted(set(string.ascii_letters)))
                        def test_letter(letter): pass
                    """
                },
            ),
            Step({"tests/test_set.py": Replace("sorted", "list")}, passes=False),
        ],
    ),
    pytest_setup(
        name="syrupy: a snapshot is left unused",
        steps=[
            project(
                {f"tests/test_{name}.py": _SNAPSHOT.format(name) for name in "ab"},
                {f"tests/__snapshots__/test_{name}.ambr": _STORED.format(name) for name in "ab"},
            ),
            Step({"tests/test_a.py": Replace("    assert", "    int()\n    assert")}, passes=True),
            Step({"tests/test_a.py": "def test_other(): pass\n"}, passes=False),
        ],
    ),
    pytest_setup(
        name="syrupy: a test file is deleted, but not its snapshots",
        steps=[
            project(
                {f"tests/test_{name}.py": _SNAPSHOT.format(name) for name in "ab"},
                {f"tests/__snapshots__/test_{name}.ambr": _STORED.format(name) for name in "ab"},
            ),
            Step({"tests/test_a.py": None}, passes=False),
        ],
    ),
    pytest_setup(
        name="pytest-env and pytest-timeout",
        steps=[
            project(
                settings("env = MODE=ci", "timeout = 3"),
                checking("assert os.environ['MODE'] == 'ci'"),
            ),
            Step({"app.py": Replace("return", "__import__('time').sleep(4)\n    return")}, False),
        ],
    ),
    pytest_setup(
        name="pytest-rerunfailures, with -x and a JUnit report",
        steps=[
            project(
                settings("addopts = -x --reruns 1 --junitxml=out/junit.xml"),
                checking("os.tries = getattr(os, 'tries', 0) + 1\nassert os.tries > 1"),
            ),
            BREAK,
            FIX,
        ],
    ),
    pytest_setup(
        name="doctests in modules and in the README",
        steps=[
            project(
                settings("addopts = --doctest-modules --doctest-glob=*.md"),
                {"README.md": ">>> from app import double\n>>> double(3)\n6\n"},
            ),
            Step({"README.md": Replace("6", "7")}, passes=False),
        ],
    ),
    pytest_setup(
        name="warnings become errors, and a module has an invalid escape",
        steps=[
            project({"app.py": APP + 'DIGITS = "\\d+"\n'}),
            Step(settings("filterwarnings = error"), passes=False),
            Step({"app.py": Replace('"\\d', 'r"\\d')}, passes=True),
            Step({"app.py": Replace('r"\\d', '"\\d')}, passes=False),
        ],
        in_ci=True,
    ),
]
