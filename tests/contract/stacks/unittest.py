from tests.contract.stack import FAILING_LINE, Behaviour, Stack
from tests.harness import Project
from tests.runners.environments import bare_python

HEAD = """
import os, pathlib, time, unittest

def is_first_time():
    marker = pathlib.Path(os.environ["MARKER"])
    return not marker.exists() and not marker.touch()

def hold(add_cleanup):
    marker = os.environ["MARKER"]
    add_cleanup(pathlib.Path(marker + ".cleaned").touch)
    pathlib.Path(marker + ".began").touch()
    while os.path.exists(marker + ".hold"):
        time.sleep(0.02)
"""
BODIES = {
    "passes": "assert 1 + 1 == 2",
    "fails": f"assert 1 + 1 == 3  # {FAILING_LINE}",
    "skipped": "self.skipTest('later')",
    "hangs": "time.sleep(600)",
    "crashes": "os._exit(3)",
    "flaky": "assert not is_first_time()",
    "tardy": "time.sleep(600 * is_first_time())",
    "cleans": "hold(self.addCleanup)",
}


def _prepare(project: Project) -> None:
    project.environ["MOUSE_PYTHON"] = bare_python()
    project.write({"tests/__init__.py": ""})


def _test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    tests = (f"    def test_{each}(self):\n        {BODIES[each]}\n" for each in behaviours)
    return f"tests/test_{name}.py", f"{HEAD}\nclass It(unittest.TestCase):\n{''.join(tests)}"


def _remove_tool(project: Project) -> str:
    """unittest is missing only where Python is."""
    project.environ["MOUSE_PYTHON"] = "absent-python"
    return "absent-python"


STACK = Stack(
    runner="unittest",
    language="python",
    prepare=_prepare,
    test_file=_test_file,
    broken_file=("tests/test_broken.py", "def (:\n"),
    remove_tool=_remove_tool,
    startup_s=2,
)
