import venv

from tests.contract.stack import FAILING_LINE, Behaviour, Stack
from tests.harness import Project

_HEAD = """
import os, pathlib, time, pytest

def is_first_time():
    marker = pathlib.Path(os.environ["MARKER"])
    return not marker.exists() and not marker.touch()

@pytest.fixture
def held():
    yield os.environ["MARKER"]
    pathlib.Path(os.environ["MARKER"] + ".cleaned").touch()

def hold(marker):
    pathlib.Path(marker + ".began").touch()
    while os.path.exists(marker + ".hold"):
        time.sleep(0.02)
"""
_BODIES = {
    "passes": "assert 1 + 1 == 2",
    "fails": f"assert 1 + 1 == 3  # {FAILING_LINE}",
    "skipped": "pytest.skip()",
    "hangs": "time.sleep(600)",
    "crashes": "os._exit(3)",
    "flaky": "assert not is_first_time()",
    "tardy": "time.sleep(600 * is_first_time())",
    "cleans": "hold(request.getfixturevalue('held'))",
}


def _test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    tests = (f"\ndef test_{each}(request):\n    {_BODIES[each]}\n" for each in behaviours)
    return f"tests/test_{name}.py", _HEAD + "".join(tests)


def _remove_tool(project: Project) -> str:
    venv.create(project.root.parent / "bare", symlinks=True)
    project.environ["MOUSE_PYTHON"] = str(project.root.parent / "bare/bin/python")
    return f"uv pip install --python {project.environ['MOUSE_PYTHON']} pytest"


STACK = Stack(
    runner="pytest",
    language="python",
    prepare=lambda project: project.write({"pytest.ini": "[pytest]\n"}),
    test_file=_test_file,
    broken_file=("tests/test_broken.py", "def (:\n"),
    remove_tool=_remove_tool,
)
