"""Finding the suites, and keeping to the tests that the project's own command collects."""

from collections.abc import Callable
from pathlib import Path

import pytest

from mouse.runners.pytest.layout import detect
from tests.harness import Project, counts, failed_ids
from tests.impact.support import Watched, checking, failing, files

CONFIGURED = "[tool.pytest.ini_options]\n"


@pytest.mark.parametrize(
    ("paths", "configured", "suites"),
    [
        ("app.py", "", []),
        ("tests/test_a.py", "", ["."]),
        ("a/pyproject.toml a/tests/test_a.py b/setup.py b/b_test.py", "", ["a", "b"]),
        ("pyproject.toml a/setup.py a/test_a.py docs/requirements.txt", "", ["a"]),
        ("a/setup.py a/test_a.py", "pyproject.toml", ["."]),
        ("a/setup.py a/test_a.py tests/test_b.py", "", ["."]),
        ("a/setup.py a/test_a.py conftest.py", "", ["."]),
        ("a/setup.py a/sample/setup.py a/sample/test_a.py", "", ["a"]),
        ("tests/requirements.txt tests/test_a.py", "", ["."]),
        ("a/check_a.py", "a/pyproject.toml", ["a"]),
    ],
)
def test_suites(tmp_path: Path, paths: str, configured: str, suites: list[str]) -> None:
    contents = dict.fromkeys(paths.split(), "") | dict.fromkeys(configured.split(), CONFIGURED)
    Project(tmp_path, {}).write(contents)
    assert detect(tmp_path, contents) == suites


def test_sibling_packages_with_src_and_namespace_layouts(project: Project) -> None:
    watched = Watched(
        project,
        {
            "core/pyproject.toml": CONFIGURED + "pythonpath = ['src']\n",
            "core/src/acme/core.py": "VALUE = 1\n",
            "core/tests/test_it.py": checking("core.VALUE", "from acme import core"),
            "web ü/pyproject.toml": CONFIGURED + "pythonpath = ['src', '../core/src']\n",
            "web ü/src/acme/web.py": "from .core import VALUE\nPORT = 1\n",
            "web ü/tests/test_it.py": checking("web.VALUE == web.PORT", "from acme import web"),
        },
    )
    assert [suite["name"] for suite in watched.first["suites"]] == ["core", "web ü"]
    assert len(watched.save({"core/src/acme/core.py": ("1", "2")}).failed) == 1
    assert project.status()["failures"][0]["file"] == "web ü/tests/test_it.py"
    assert watched.save({"web ü/src/acme/web.py": ("1", "2")}) == (
        set(),
        {"web ü/tests/test_it.py"},
    )


def test_a_project_below_the_git_root(make_project: Callable[..., Project]) -> None:
    # The folder is named like one of pytest's own, whose reads are no test's.
    repository, project = make_project("repository"), make_project("repository/libs/pluggy")
    repository.write({"app.py": "", "test_outside.py": checking("False")})
    project.write(
        {
            "mouse.toml": "retries = 0\n",
            "app.py": "VALUE = 1\n",
            "tests/test_app.py": checking("app.VALUE == 1", "import app"),
            "tests/test_text.py": checking("'2' not in open('app.py').read()"),
            "tests/test_other.py": checking("True"),
        }
    )
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        repository.git(*arguments)
    assert counts(project.run("--all")) == (3, 0, 0)
    repository.write({"app.py": "VALUE = 3\n"})
    project.replace("app.py", "1", "2")
    report = project.run()
    assert report["changed_files"] == ["app.py"]
    assert (failed_ids(report), counts(report)) == (failing("app", "text"), (0, 2, 0))


def test_excluded_tests_never_run(project: Project, tmp_path: Path) -> None:
    evidence = tmp_path / "evidence"
    excluded = [
        "tests/test_ignored.py",
        "tests/test_listed.py",
        "tests/slow/test_slow.py",
        "test_out.py",
    ]
    tripwire = checking("False", f"import app\nopen({str(evidence)!r}, 'a').write(__file__)")
    watched = Watched(
        project,
        {
            "pytest.ini": """
                [pytest]
                testpaths = tests
                norecursedirs = slow
                addopts = --ignore tests/test_ignored.py
            """,
            "app.py": "VALUE = 1\n",
            "tests/conftest.py": "collect_ignore = ['test_listed.py']\n",
            "tests/test_app.py": checking("app.VALUE", "import app"),
            **dict.fromkeys(excluded, tripwire),
        },
    )
    project.warm_up()
    assert watched.affected("app.py")["files"] == ["tests/test_app.py"]
    assert watched.save({"app.py": ("1", "2")}) == (set(), files("app"))
    edits = dict.fromkeys(excluded, ("False", "0"))
    assert watched.save({**edits, "tests/slow/test_new.py": tripwire}) == (set(), set())
    assert counts(project.run("test_out.py", "tests")) == (1, 0, 0)
    assert not evidence.exists()


def test_a_doctests_message_is_its_mismatch(project: Project) -> None:
    source = '''
        def total():
            """Adds up.

            >>> total()
            3
            """
            return 4
    '''
    project.write({"pytest.ini": "[pytest]\naddopts = --doctest-modules", "sums.py": source})

    [failure] = project.run("--all", "--retries=0")["failures"]

    assert failure["error_message"].endswith("Expected: 3 Got: 4")


def test_doctests_and_other_names_for_tests(project: Project) -> None:
    watched = Watched(
        project,
        {
            "pytest.ini": """
                [pytest]
                python_files = check_*.py
                addopts = --doctest-modules --doctest-glob=*.md
            """,
            "base.py": "VALUE = 1\n",
            "own.py": 'def f():\n    """\n    >>> f()\n    1\n    """\n    return 1\n',
            "user.py": '"""\n>>> import base\n>>> base.VALUE\n1\n"""\n',
        },
    )
    assert watched.breaks({"base.py": ("1", "2")}) == {"user.py::user"}
    assert watched.breaks({"own.py": ("    1", "    2")}) == {"own.py::own.f"}
    assert watched.breaks({"docs/first.md": ">>> 1\n2\n"}) == {"docs/first.md::first.md"}
    assert watched.breaks({"check_new.py": checking("False")}) == {"check_new.py::test_it"}
