"""unittest, beyond the shared contract."""

import subprocess
import sys
from pathlib import Path

import pytest

from mouse.project.settings import Settings, SuiteSettings
from mouse.runners.detection import find_suites
from tests.harness import Project, counts, failed_ids
from tests.impact.support import Watched
from tests.runners.environments import MIDDLE, NEWEST, OLDEST, bare_python
from tests.runners.support import BODY_EDIT, CONSTANT_EDIT, SHOP, likely_after, paths_taken

FUNCTION = "def test_it():\n    pass\n"


def case(expression: str = "True", imports: str = "") -> str:
    test = f"    def test_it(self):\n        assert {expression}\n"
    return f"import unittest\n{imports}\nclass It(unittest.TestCase):\n{test}"


@pytest.mark.parametrize(
    ("files", "command", "runner"),
    [
        ({"tests/test_a.py": case()}, None, "unittest"),
        ({"app/tests.py": case()}, None, "unittest"),
        ({"test_a.py": case() + "def test_suite(): pass\n"}, None, "unittest"),
        ({"test_a.py": FUNCTION}, None, "pytest"),
        ({"test_a.py": case(), "test_b.py": FUNCTION}, None, "pytest"),
        (
            {"test_a.py": case(), "test_b.py": "class TestB:\n  x = 1\n  def test(_): 0"},
            None,
            "pytest",
        ),
        ({"test_a.py": case(imports="import pytest")}, None, "pytest"),
        ({"test_a.py": case(), "conftest.py": ""}, None, "pytest"),
        ({"test_a.py": case(), "tox.ini": "[pytest]\n"}, None, "pytest"),
        ({"test_a.py": case()}, "pytest -v", "pytest"),
        ({"test_a.py": FUNCTION}, "python3 -m unittest discover -s tests", "unittest"),
    ],
)
def test_the_runner_where_pytest_is_not_installed(
    tmp_path: Path, files: dict[str, str], command: str | None, runner: str
) -> None:
    Project(tmp_path, {}).write(files)
    tables = [SuiteSettings(command=command)] if command else []
    settings = Settings(python=bare_python(), suite=tables)
    assert [suite.runner for suite in find_suites(tmp_path, settings, files)] == [runner]


def test_pytest_is_preferred_where_it_is_installed(tmp_path: Path) -> None:
    files = {"test_a.py": case()}
    Project(tmp_path, {}).write(files)
    [suite] = find_suites(tmp_path, Settings(python=sys.executable), files)
    assert suite.runner == "pytest"


ZOO = {
    "shop.py": '''
        """
        >>> 1 + 1
        3
        """
    ''',
    "tests/__init__.py": "",
    "tests/test_class.py": """
        import unittest

        class Broken(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise KeyError("class")
            def test_a(self): pass
            def test_b(self): pass

        class Marked(unittest.TestCase):
            @unittest.expectedFailure
            def test_expected(self): assert False
            @unittest.expectedFailure
            def test_unexpected(self): pass
            def test_subtests(self):
                print("so far")
                for n in range(3):
                    with self.subTest(n=n):
                        self.assertEqual(n, 0)

        class Untidy(unittest.TestCase):
            @classmethod
            def tearDownClass(cls): raise KeyError("class")
            def test_it(self): pass
    """,
    "tests/test_docs.py": """
        import doctest

        def load_tests(loader, tests, pattern):
            return doctest.DocTestSuite("shop")
    """,
    "tests/test_missing.py": "import absent_package\n",
    "tests/test_module.py": case(imports="def setUpModule(): raise KeyError('module')"),
    "tests/test_skipped.py": "import unittest\nraise unittest.SkipTest('later')\n",
}


@pytest.mark.parametrize("environment", [OLDEST, NEWEST])
def test_every_kind_of_result_is_counted_as_unittest_does(
    project: Project, environment: str
) -> None:
    python = project.environ["MOUSE_PYTHON"] = bare_python(environment)
    project.write({**ZOO, "mouse.toml": "[[suite]]\ncommand = 'python -m unittest -f -b'\n"})

    report = project.run("--all", "--retries=0")

    by_hand = subprocess.run([python, "-Bm", "unittest"], cwd=project.root, capture_output=True)
    theirs = b"failures=3, errors=4, skipped=1, expected failures=1, unexpected successes=1"
    assert theirs in by_hand.stderr
    assert (counts(report), report["errors"]) == ((1, 3 + 4 + 1, 1 + 1), [])
    failures = {each["test_id"].removeprefix("tests/test_"): each for each in report["failures"]}
    assert set(failures) == {
        "class.py::Broken::test_a",
        "class.py::Marked::test_subtests",
        "class.py::Marked::test_unexpected",
        "class.py::Untidy::test_it",
        "docs.py::shop",
        "missing.py",
        "module.py::It::test_it",
    }
    subtests = failures["class.py::Marked::test_subtests"]
    assert (subtests["line"], "(n=1)" in subtests["error_message"]) == (18, True)
    assert "so far" in subtests["output"]
    assert failures["missing.py"]["classification"] == "environment_issue"


def test_folders_that_are_not_packages_and_fixtures_that_crash(project: Project) -> None:
    project.environ["MOUSE_PYTHON"] = bare_python(MIDDLE)
    crash = "import os\ndef setUpModule(): os._exit(3)"
    project.write(
        {
            "unit é/helper.py": "",
            "unit é/a_test.py": case("False", "import helper"),
            "tests/test_b.py": case(),
            "tests/test_c.py": case(imports=crash),
            "tests/test_d.py": case(),
        }
    )

    report = project.run("--all", "--retries=0")

    assert counts(report) == (2, 2, 0)
    assert failed_ids(report) == {"tests/test_c.py::It::test_it", "unit é/a_test.py::It::test_it"}
    [command] = (f["rerun_command"] for f in report["failures"] if "a_test" in f["file"])
    pasted = subprocess.run(command, shell=True, cwd=project.root, capture_output=True)
    assert b"Ran 1 test" in pasted.stderr
    assert b"failures=1" in pasted.stderr


def test_saves_run_the_tests_that_they_reach(project: Project) -> None:
    project.environ["MOUSE_PYTHON"] = bare_python()
    doctests = "import doctest\ndef load_tests(*_): return doctest.DocFileSuite('../use.md')\n"
    watched = Watched(
        project,
        {
            "cart.py": "SIZE = 1\n",
            "tax.py": "RATE = 1\n",
            "use.md": ">>> import tax\n>>> tax.RATE\n1\n",
            "tests/__init__.py": "READY = 1\n",
            "tests/test_cart.py": case("cart.SIZE == 1", "import cart"),
            "tests/test_tax.py": case("tax.RATE", "import tax"),
            "tests/test_use.py": doctests,
        },
    )
    cart = "tests/test_cart.py"
    assert watched.trial({"cart.py": ("1", "2")}) == ({f"{cart}::It::test_it"}, {cart})
    assert watched.breaks({"tax.py": ("1", "2")}) == {"tests/test_use.py::use_md"}
    assert watched.breaks({"tests/__init__.py": ("1", "1 / 0")}) == {"tests/__init__.py"}
    assert counts(project.status()) == (3, 0, 0)
    assert watched.save({cart: case() + FUNCTION}).failed == {cart}
    assert "install pytest" in project.status()["failures"][0]["error_message"]


@pytest.mark.parametrize(
    "environment",
    [MIDDLE, *(pytest.param(e, marks=pytest.mark.thorough) for e in (OLDEST, NEWEST))],
)
def test_saves_fork_a_checkpoint(project: Project, environment: str) -> None:
    tests = """
        import os, sys, unittest
        from shop import price

        LOADED_BY = os.getpid()

        class It(unittest.TestCase):
            def test_price(self):
                is_early = "_mouse_probe" in open(f"/proc/{os.getppid()}/cmdline").read()
                print("path:", "late" if LOADED_BY != os.getpid() else "early" * is_early or "cold")
                self.assertEqual(price(3), 6)

        class Other(unittest.TestCase):
            def test_nothing(self): pass
    """
    project.environ |= {"MOUSE_PYTHON": bare_python(environment), "MOUSE_RETRIES": "0"}
    project.write({"shop.py": SHOP["shop.py"], "test_shop.py": tests})

    late = likely_after(project, BODY_EDIT)
    settled = project.wait()
    early = likely_after(project, CONSTANT_EDIT)

    assert [paths_taken(each) for each in (late, settled, early)] == [{"late"}, {"cold"}, {"early"}]
    assert counts(late) == (0, 1, 0)
    assert settled["summary"]["reused"] == (environment != OLDEST)
