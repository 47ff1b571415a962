"""Set-ups of unittest."""

from benchmarks.setups import toolchains
from benchmarks.setups.model import Changes, Replace, Setup, Step
from benchmarks.setups.python_projects import APP, BREAK, FIX, configured

_CASE = """\
import unittest
from app import double

class Double(unittest.TestCase):
    def test_two(self):
        self.assertEqual(double(2), 4)
"""


def _setup(name: str, command: str, files: Changes, *edits: Step, in_ci: bool = False) -> Setup:
    return Setup(
        name=name,
        runner="unittest",
        command=command,
        toolchain=toolchains.python,
        steps=[Step({"app.py": APP, **configured(command), **files}, passes=True), *edits],
        in_ci=in_ci,
    )


SETUPS = [
    _setup(
        "discovery with a folder and a pattern",
        "python -m unittest discover -s checks -p '*_check.py' -f -b",
        {"checks/app_check.py": _CASE, "checks/test_other.py": _CASE.replace("4", "5")},
        BREAK,
        FIX,
    ),
    _setup(
        "warnings are errors",
        "python -W error -m unittest",
        {"test_app.py": _CASE},
        Step(
            {"app.py": Replace("return", "__import__('warnings').warn('old')\n    return")}, False
        ),
        in_ci=True,
    ),
    _setup(
        "files named by a glob, and -k",
        "python -m unittest -k two tests/test_*.py",
        {"tests/test_app.py": f"{_CASE}    def test_other(self): self.fail()\n"},
        Step({"tests/test_new.py": _CASE.replace("4", "5")}, passes=False),
    ),
    _setup(
        "an expected failure starts to pass",
        "python -m unittest",
        {
            "test_app.py": _CASE.replace("4", "6").replace(
                "    def", "    @unittest.expectedFailure\n    def"
            )
        },
        Step(BREAK.changes, passes=False),
    ),
    _setup(
        "the package sets the run up in startTestRun",
        "python -m unittest",
        {
            "tests/__init__.py": """
                import os, unittest

                unittest.TestResult.startTestRun = lambda self: os.environ.update(TWO="2")
            """,
            "tests/test_app.py": _CASE.replace("(2)", "(int(__import__('os').environ['TWO']))"),
        },
        BREAK,
    ),
    _setup(
        "a test spawns a process with multiprocessing",
        "python -m unittest",
        {
            "test_app.py": f"""\
{_CASE}
    def test_spawned(self):
        child = __import__("multiprocessing").get_context("spawn").Process(target=double, args=[1])
        child.start()
        child.join()
        self.assertEqual(child.exitcode, 0)
"""
        },
    ),
    _setup(
        "a module's clean-up fails",
        "python -m unittest -v",
        {"test_app.py": f"{_CASE}\ndef tearDownModule():\n    pass\n"},
        Step({"test_app.py": Replace("pass", "raise OSError")}, passes=False),
    ),
    _setup(
        "load_dotenv finds the .env beside the package",
        "python -m unittest",
        {
            "pkg/__init__.py": "import dotenv\ndotenv.load_dotenv()\n",
            "pkg/.env": "TWO=2\n",
            "test_app.py": "import os, pkg\n" + _CASE.replace("(2)", "(int(os.environ['TWO']))"),
        },
        Step({"pkg/.env": "TWO=3\n"}, passes=False),
    ),
]
