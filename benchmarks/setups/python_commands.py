"""pytest: the shapes of its command, and what its tests see of the process."""

from benchmarks.setups import toolchains
from benchmarks.setups.model import Replace, Setup, Step
from benchmarks.setups.python_projects import (
    APP,
    BREAK,
    FIX,
    TEST,
    checking,
    configured,
    project,
    pytest_setup,
    settings,
    with_uv,
)

_WARNS = "import warnings; warnings.warn('old', DeprecationWarning)\n    return"
_UV = "uv run --env-file .env.ci pytest"
_MANIFEST = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
_STOPS_AFTER_ONE = """
    def pytest_runtest_teardown(item, nextitem):
        if nextitem:
            item.session.shouldfail = "over budget"
"""
_DIES_AT_THE_END = """
    import os

    def pytest_sessionfinish(session):
        if session.testscollected:
            os._exit(3)
"""
_SEES_NOTHING_OF_MOUSE = """
    argparse.ArgumentParser().parse_args()
    assert os.path.basename(sys.argv[0]) in ("pytest", "-c")
    assert not {"PYTHONHASHSEED", "PYTHONBREAKPOINT", "COVERAGE_FILE"} & set(os.environ)
    assert not [name for name in os.environ if name.startswith("_MOUSE")]
    assert not [folder for folder in sys.path if folder.endswith("probes")]
"""

SETUPS: list[Setup] = [
    pytest_setup(
        name="a test parses sys.argv",
        steps=[
            project(configured("pytest"), checking(_SEES_NOTHING_OF_MOUSE, "argparse, os, sys"))
        ],
        in_ci=True,
    ),
    pytest_setup(
        name="xdist workers see nothing of Mouse",
        steps=[
            project(
                settings("addopts = -n 1"), checking(_SEES_NOTHING_OF_MOUSE, "argparse, os, sys")
            )
        ],
    ),
    pytest_setup(
        name="a breakpoint is left in the code",
        steps=[
            project(),
            Step({"app.py": Replace("return", "breakpoint()\n    return")}, passes=False),
            Step({"app.py": Replace("breakpoint()", "import pdb; pdb.set_trace()")}, passes=False),
        ],
        in_ci=True,
    ),
    pytest_setup(
        name="uv run, a program of the environment and an env file",
        command=_UV,
        toolchain=with_uv(toolchains.python),
        steps=[
            project(
                configured(_UV),
                {"pyproject.toml": _MANIFEST, ".gitignore": ".env.ci\n", ".env.ci": "MODE=ci\n"},
                checking(
                    """
                    subprocess.run(["behave", "--version"], check=True)
                    assert os.path.isdir(os.environ["VIRTUAL_ENV"])
                    assert os.environ["MODE"] == "ci"
                    """,
                    "os, subprocess",
                ),
            ),
            Step({".env.ci": "MODE=other\n"}, passes=False),
        ],
        not_checked=["sync"],
        in_ci=True,
    ),
    pytest_setup(
        name="a src layout, and an import that needs the root on sys.path",
        steps=[
            Step(
                {
                    **configured("pytest"),
                    "pytest.ini": "[pytest]\npythonpath = src\n",
                    "src/app.py": APP,
                    "tests/helpers.py": "TWO = 2\n",
                    "tests/test_app.py": TEST,
                },
                passes=True,
            ),
            Step({"tests/test_app.py": f"from tests.helpers import TWO\n{TEST}"}, passes=False),
        ],
    ),
    pytest_setup(
        name="the only settings are in tests/",
        command="python -m pytest",
        steps=[
            Step(
                {
                    "app.py": APP.replace("return", _WARNS),
                    "tests/test_app.py": TEST,
                    "tests/pytest.ini": "[pytest]\nfilterwarnings = error\n",
                },
                passes=True,
            )
        ],
        not_checked=["tests/pytest.ini"],
        in_ci=True,
    ),
    pytest_setup(
        name="settings named with -c",
        command="pytest -c cfg/pytest.ini --rootdir=. tests",
        steps=[
            project(
                configured("pytest -c cfg/pytest.ini --rootdir=. tests"),
                {"cfg/pytest.ini": "[pytest]\npythonpath = ..\n"},
                {"app.py": APP.replace("return", _WARNS)},
            ),
            Step({"cfg/pytest.ini": Replace("= ..", "= ..\nfilterwarnings = error")}, passes=False),
        ],
    ),
    pytest_setup(
        name="interpreter flags and a variable",
        command="MODE=ci python -bb -X dev -m pytest",
        steps=[
            project(
                configured("MODE=ci python -bb -X dev -m pytest"),
                checking("assert sys.flags.dev_mode and os.environ['MODE'] == 'ci'", "os, sys"),
            ),
            Step({"app.py": Replace("return", "str(b'')\n    return")}, passes=False),
        ],
    ),
    pytest_setup(
        name="the shell expands a glob",
        command="pytest tests/test_a*.py",
        steps=[
            project(configured("pytest tests/test_a*.py"), checking("assert False")),
            Step({"tests/test_also.py": "def test_also(): assert False\n"}, passes=False),
        ],
    ),
    pytest_setup(
        name="pytest under coverage run, with a report",
        runner="command",
        command="coverage run -m pytest && coverage report --include=app.py --fail-under=100",
        steps=[
            project(
                configured(
                    "coverage run -m pytest && coverage report --include=app.py --fail-under=100"
                )
            ),
            Step({"app.py": f"{APP}\ndef unused():\n    return 1\n"}, passes=False),
        ],
    ),
    pytest_setup(
        name="a hook sets the exit code",
        steps=[
            project(
                {
                    "conftest.py": """
                        def pytest_sessionfinish(session):
                            reporter = session.config.pluginmanager.get_plugin("terminalreporter")
                            if reporter.stats.get("skipped"):
                                session.exitstatus = 1
                    """
                }
            ),
            Step(checking("pytest.skip()", "pytest"), passes=False),
            Step({"tests/test_more.py": None}, passes=True),
        ],
    ),
    pytest_setup(
        name="a hook stops the session between tests, or the process ends badly",
        steps=[
            project(checking("pass")),
            Step({"conftest.py": _STOPS_AFTER_ONE}, passes=False),
            Step({"conftest.py": _DIES_AT_THE_END}, passes=False),
        ],
    ),
    pytest_setup(
        name="a hook forgives failures",
        steps=[
            project({"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 0\n"}),
            Step(BREAK.changes, passes=True),
            Step({"conftest.py": None}, passes=False),
        ],
    ),
    pytest_setup(
        name="pytest.exit with and without a code",
        steps=[
            project(checking("pytest.exit('no server here', returncode=0)", "pytest")),
            Step({"tests/test_more.py": Replace(", returncode=0", "")}, passes=False),
        ],
    ),
    pytest_setup(
        name="a thread raises, and warnings are errors",
        steps=[
            project(
                settings("filterwarnings = error"),
                checking(
                    """
                    thread = threading.Thread(target=lambda: 1 / (app.double(1) - 3))
                    thread.start()
                    thread.join()
                    """,
                    "app, threading",
                ),
                {"tests/test_app.py": "def test_nothing(): pass\n"},
            ),
            BREAK,
            FIX,
        ],
    ),
    pytest_setup(
        name="a finalizer raises after the last test",
        steps=[
            project(settings("filterwarnings = error")),
            Step(
                checking(
                    """
                    class Leak:
                        def __del__(self): raise ValueError
                    gc.disable()
                    leak = Leak()
                    leak.cycle = leak
                    """,
                    "gc",
                ),
                passes=False,
            ),
        ],
    ),
    pytest_setup(
        name="a test runs pytest",
        steps=[
            project(
                settings("addopts = -p pytester"),
                {
                    "tests/test_plugin.py": """
                        def test_nested(pytester):
                            pytester.makepyfile("def test_a(): pass\\ndef test_b(): assert 0")
                            pytester.runpytest_inprocess("-x").assert_outcomes(passed=1, failed=1)
                            pytester.runpytest_subprocess().assert_outcomes(passed=1, failed=1)
                    """
                },
            ),
            BREAK,
        ],
    ),
]
