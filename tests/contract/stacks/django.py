from tests.contract.stack import Behaviour, Stack
from tests.contract.stacks import unittest
from tests.django.support import EXAMPLE
from tests.harness import Project
from tests.runners.environments import MIDDLE, bare_python, program


def _prepare(project: Project) -> None:
    project.environ["MOUSE_PYTHON"] = program(MIDDLE)
    files = {"config/settings.py": "SECRET_KEY = 'x'", "tests/__init__.py": ""}
    project.write({"manage.py": (EXAMPLE / "manage.py").read_text(), **files})


def _test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    path, text = unittest.STACK.test_file(name, behaviours)
    text = text.replace("unittest.TestCase", "django.test.SimpleTestCase")
    return path, text.replace("time, unittest", "time, django.test")


def _remove_tool(project: Project) -> str:
    project.environ["MOUSE_PYTHON"] = bare_python()
    return "pip install django"


STACK = Stack(
    runner="django",
    language="python",
    prepare=_prepare,
    test_file=_test_file,
    broken_file=("tests/test_broken.py", "def (:\n"),
    remove_tool=_remove_tool,
    startup_s=4,
)
