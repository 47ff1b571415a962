"""Edits that selectors by coverage, or by imports alone, take to be harmless.

Where something is cached, the test that fills the cache runs first and survives the edit.
"""

from tests.harness import Project
from tests.impact.support import EVERYTHING, Watched, checking, failing, files


def test_what_call_traces_cannot_see(project: Project) -> None:
    watched = Watched(
        project,
        {
            "app/__init__.py": "",
            "app/cached.py": "import functools\n@functools.cache\ndef rate():\n    return 1\n",
            "app/once.py": """
                _made = []
                def _initialise():
                    _made.append(1)
                def get():
                    if not _made:
                        _initialise()
                    return _made[0]
            """,
            "app/built.py": "def build():\n    return 1\nTABLE = build()\n",
            "app/constants.py": "LIMIT = 1\n",
            "app/shapes.py": """
                class Base:
                    sides = 1
                    def area(self):
                        return 1
                class Square(Base):
                    pass
            """,
            "app/cases.py": "def cases():\n    return [1]\n",
            "tests/test_a_first.py": checking(
                "cached.rate() and once.get() and built.TABLE",
                "from app import built, cached, once",
            ),
            "tests/test_cached.py": checking("rate() == 1", "from app.cached import rate"),
            "tests/test_once.py": checking("get() == 1", "from app.once import get"),
            "tests/test_built.py": checking("TABLE == 1", "from app.built import TABLE"),
            "tests/test_constant.py": checking("LIMIT == 1", "from app.constants import LIMIT"),
            "tests/test_sides.py": checking("Square.sides == 1", "from app.shapes import Square"),
            "tests/test_area.py": checking("Square().area() == 1", "from app.shapes import Square"),
            "tests/test_generated.py": """
                import pytest
                from app.cases import cases
                @pytest.mark.parametrize("case", cases())
                def test_it(case):
                    assert case == 1
            """,
            "tests/test_unrelated.py": checking("True"),
        },
    )
    project.warm_up()
    assert watched.trial({"app/cached.py": ("1", "2")}) == (
        failing("cached"),
        files("a_first", "cached"),
    )
    assert watched.breaks({"app/once.py": ("(1)", "(2)")}) == failing("once")
    assert watched.breaks({"app/built.py": ("1", "2")}) == failing("built")
    assert watched.breaks({"app/constants.py": ("1", "2")}) == failing("constant")
    override = ("pass", "def area(self):\n        return 2")
    assert watched.breaks({"app/shapes.py": override}) == failing("area")
    assert watched.breaks({"app/shapes.py": ("sides = 1", "sides = 2")}) == failing("sides")
    assert watched.breaks({"app/cases.py": ("[1]", "[1, 2]")}) == {
        "tests/test_generated.py::test_it[2]"
    }


def test_imports_that_are_easy_to_overlook(project: Project) -> None:
    watched = Watched(
        project,
        {
            "app/__init__.py": "",
            "app/api/__init__.py": "from .inner import *\n",
            "app/api/inner.py": "VALUE = 1\n",
            "app/tried.py": "VALUE = 1\n",
            "app/late.py": "VALUE = 1\n",
            "app/guarded.py": """
                try:
                    from . import tried
                except ImportError:
                    tried = None
                def late():
                    if tried:
                        from .late import VALUE
                        return VALUE
            """,
            "app/patched.py": "VALUE = 1\n",
            "tests/test_api.py": checking("VALUE == 1", "from app.api import VALUE"),
            "tests/test_tried.py": checking("tried.VALUE == 1", "from app.guarded import tried"),
            "tests/test_late.py": checking("late() == 1", "from app.guarded import late"),
            "tests/test_patched.py": """
                from unittest import mock
                def test_it():
                    with mock.patch("app.patched.VALUE", 2):
                        pass
            """,
            "tests/test_base.py": "class Shared:\n    value = 1\n",
            "tests/test_heir.py": checking("Shared.value == 1", "from test_base import Shared"),
        },
    )
    assert watched.affected("app/api/inner.py")["reasons"] == {
        "tests/test_api.py": "tests/test_api.py -> app/api/__init__.py -> app/api/inner.py"
    }
    assert watched.trial({"app/patched.py": ("VALUE", "OTHER")}) == (
        failing("patched"),
        files("patched"),
    )
    assert watched.breaks({"app/api/inner.py": ("1", "2")}) == failing("api")
    assert watched.breaks({"app/tried.py": ("1", "2")}) == failing("tried")
    assert watched.breaks({"app/late.py": ("1", "2")}) == failing("late")
    assert watched.breaks({"tests/test_base.py": None}) == {"tests/test_heir.py"}


def test_set_up_files(project: Project) -> None:
    watched = Watched(
        project,
        {
            "pytest.ini": "[pytest]\npythonpath = .\naddopts = -p plugin\n",
            "plugin.py": "import pytest\n@pytest.fixture\ndef plugged():\n    return 1\n",
            "helper.py": "def connect():\n    return 1\n",
            "tests/db/conftest.py": """
                import helper, pytest
                @pytest.fixture(scope="session")
                def db():
                    return helper.connect()
            """,
            "tests/db/test_first.py": checking("db", fixture="db"),
            "tests/db/test_second.py": checking("db == 1", fixture="db"),
            "tests/hooked/conftest.py": """
                def pytest_collection_modifyitems(items):
                    items[:] = [item for item in items if item.path.stem != "test_dropped"]
            """,
            "tests/hooked/test_hooked.py": checking("True"),
            "tests/old/conftest.py": "collect_ignore = ['test_old.py']\n",
            "tests/old/test_old.py": checking("False"),
            "tests/test_dropped.py": checking("False"),
            "tests/test_plugged.py": checking("plugged == 1", fixture="plugged"),
        },
    )
    assert watched.affected("helper.py")["reasons"]["tests/db/test_second.py"] == (
        "tests/db/test_second.py -> tests/db/conftest.py -> helper.py"
    )
    assert watched.trial({"helper.py": ("1", "2")}) == (
        {"tests/db/test_second.py::test_it"},
        {"tests/db/test_first.py", "tests/db/test_second.py"},
    )
    assert watched.breaks({"plugin.py": ("1", "2")}) == failing("plugged")
    assert watched.breaks({"tests/hooked/conftest.py": ""}) == failing("dropped")
    assert watched.breaks({"tests/old/conftest.py": ""}) == {"tests/old/test_old.py::test_it"}


def test_modules_that_no_import_statement_names(project: Project) -> None:
    watched = Watched(
        project,
        {
            "pytest.ini": "[pytest]\npythonpath = . kit\n",
            "plugins/named.py": "VALUE = 1\n",
            "plugins/kept.py": "VALUE = 1\n",
            "plugins/by_path.py": "VALUE = 1\n",
            "registry.py": """
                import importlib, importlib.util
                kept = importlib.import_module("plugins." + "kept")
                spec = importlib.util.spec_from_file_location("x", "plugins/by_path.py")
                by_path = importlib.util.module_from_spec(spec)
                spec.loader.exec_module(by_path)
            """,
            "kit/__init__.py": "",
            "kit/tool.py": "VALUE = 1\n",
            "tests/test_a_first.py": checking(
                "True", "import plugins.kept, plugins.by_path, registry, tool"
            ),
            "tests/test_named.py": checking(
                "import_module('plugins.' + 'named').VALUE == 1",
                "from importlib import import_module",
            ),
            "tests/test_kept.py": checking("registry.kept.VALUE == 1", "import registry"),
            "tests/test_by_path.py": checking("registry.by_path.VALUE == 1", "import registry"),
            "tests/test_tool.py": checking("tool.VALUE == 1", "import tool"),
        },
    )
    assert watched.affected("plugins/kept.py")["reasoning"] == (
        "the whole suite, because the change is to plugins/kept.py, which is loaded dynamically"
    )
    with_its_first_loader = watched.affected("kit/tool.py", "tests/test_a_first.py")
    assert "tests/test_tool.py" in with_its_first_loader["files"]
    assert watched.trial({"plugins/named.py": ("1", "2")}) == (failing("named"), EVERYTHING)
    assert watched.breaks({"plugins/kept.py": ("1", "2")}) == failing("kept")
    assert watched.breaks({"plugins/by_path.py": ("1", "2")}) == failing("by_path")
    assert watched.breaks({"kit/tool.py": ("1", "2")}) == failing("tool")


def test_code_that_runs_only_in_a_subprocess(project: Project) -> None:
    run = "int(subprocess.check_output([sys.executable, '-BS', '{}.py']))".format
    watched = Watched(
        project,
        {
            **dict.fromkeys(["direct.py", "served.py", "early.py"], "print(1)\n"),
            "version.py": f"import subprocess, sys\nVALUE = {run('early')}\n",
            "tests/conftest.py": f"""
                import pytest, subprocess, sys
                @pytest.fixture(scope="session")
                def server():
                    return {run("served")}
            """,
            "tests/test_a_first.py": checking("server", "import version", "server"),
            "tests/test_direct.py": checking(f"{run('direct')} == 1", "import subprocess, sys"),
            "tests/test_early.py": checking("version.VALUE == 1", "import version"),
            "tests/test_served.py": checking("server == 1", fixture="server"),
            # Finding a library starts a program too, which can run nothing of the project's.
            "tests/test_unrelated.py": checking(
                "not find('none')", "from ctypes.util import find_library as find"
            ),
        },
    )
    reasons = watched.affected("direct.py")["reasons"]
    assert reasons["tests/test_direct.py"] == "it reads direct.py"
    assert reasons["tests/test_served.py"] == "it starts a subprocess"
    assert watched.trial({"direct.py": ("1", "2")}) == (
        failing("direct"),
        files("a_first", "direct", "early", "served"),
    )
    assert watched.breaks({"served.py": ("1", "2")}) == failing("served")
    assert watched.breaks({"early.py": ("1", "2")}) == failing("early")


def test_files_that_are_read_or_listed(project: Project) -> None:
    watched = Watched(
        project,
        {
            ".gitignore": "local.txt\n",
            "local.txt": "1",
            "rates.json": "1",
            "README.md": "1",
            "docs/page.md": "",
            "rates.py": "import json, pathlib\nRATE = json.loads(pathlib.Path('rates.json').read_text())\n",
            "quoted.py": "def quoted():\n    return 1  # one\n",
            "tests/test_a_first.py": checking(
                "inspect.getsource(quoted)", "import inspect, quoted, rates"
            ),
            "tests/test_rates.py": checking("rates.RATE == 1", "import rates"),
            "tests/test_quoted.py": checking(
                "'# one' in inspect.getsource(quoted)", "import inspect, quoted"
            ),
            "tests/test_readme.py": checking("open('README.md').read() == '1'"),
            "tests/test_local.py": checking("open('local.txt').read() == '1'"),
            "tests/test_pages.py": checking(
                "len(list(pathlib.Path('docs').rglob('*.md'))) == 1", "import pathlib"
            ),
        },
    )
    assert "rates.json is data" in watched.affected("rates.json")["reasoning"]
    assert watched.breaks({"quoted.py": ("# one", "# two")}) == failing("quoted")
    assert watched.breaks({"rates.json": "2"}) == failing("rates")
    assert watched.breaks({"README.md": "2"}) == failing("readme")
    assert watched.breaks({"local.txt": "2"}) == failing("local")
    assert watched.breaks({"docs/new/page.md": ""}) == failing("pages")


def test_files_that_come_and_go(project: Project) -> None:
    project.git("init")
    watched = Watched(
        project,
        {
            "gone.py": "",
            "moved.py": "",
            "tests/test_gone.py": checking("True", "import gone"),
            "tests/test_moved.py": checking("True", "import moved"),
            "tests/test_optional.py": checking(
                "not find_spec('optional')", "from importlib.util import find_spec"
            ),
            "tests/test_twin.py": checking("True"),
        },
    )
    assert watched.trial({"tests/test_untracked.py": checking("False")}) == (
        failing("untracked"),
        files("untracked"),
    )
    assert watched.breaks({"gone.py": None}) == {"tests/test_gone.py"}
    assert watched.breaks({"moved.py": None, "renamed.py": ""}) == {"tests/test_moved.py"}
    assert watched.breaks({"optional.py": ""}) == failing("optional")
    assert watched.breaks({"tests/a/test_twin.py": checking("True")}) == {"tests/test_twin.py"}
