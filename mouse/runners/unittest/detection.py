"""Whether a folder's tests are for unittest to run."""

import re
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.sources import Snapshot
from mouse.project.interpreter import find_interpreter
from mouse.project.paths import is_under
from mouse.project.subprocesses import capture
from mouse.runners.pytest import layout
from mouse.runners.reading import content_of

TEST_FILE = re.compile(r"(^|/)(test\w*|\w*_test)\.py$")
_UNITTESTS = re.compile(rb"^class \w+\([^)]*TestCase\b|^def load_tests\b", re.MULTILINE)
_ONLY_PYTESTS = re.compile(
    rb"^(\xef\xbb\xbf)?((import|from) pytest\b|(async )?def test_(?!(suite|main)\b))", re.MULTILINE
)
_PLAIN_CLASS = re.compile(rb"^class (Test\w*)(?:\((?:object)?\))?:(.*?)(?=^\w|\Z)", re.M | re.S)
_TEST_METHOD = re.compile(rb"\bdef test")
_HAS_PYTEST = "import importlib.util as u, sys; sys.exit(not u.find_spec('pytest'))"
_QUESTION_TIMEOUT_S = 30


def detect(root: Path, files: Snapshot) -> list[str]:
    """Only names that pytest passes over, such as `tests.py`. See also `replaces_pytest`."""
    named = [path for path in files if path.endswith(".py") and TEST_FILE.search(path)]
    if not named or any(layout.PytestLayout(".").is_test_file(path, []) for path in named):
        return []
    is_found = _suit_unittest(root, files, ".", named) and not layout.detect(root, files)
    return ["."] if is_found else []


def replaces_pytest(
    root: Path, files: Snapshot, directory: str, python: str | None, variables: Mapping[str, str]
) -> bool:
    """The project neither configures pytest nor has it, and unittest would miss none of its tests."""
    own = [path for path in files if path.endswith(".py") and is_under(path, directory)]
    if layout.is_configured(root, files, directory) or any(p.endswith("conftest.py") for p in own):
        return False
    if not _suit_unittest(root, files, directory, filter(TEST_FILE.search, own)):
        return False
    try:
        interpreter = find_interpreter(root, directory, python, variables)
        if any(interpreter.parent.parent.glob("lib/python*/site-packages/pytest")):
            return False
        answer = capture(
            [interpreter, "-B", "-c", _HAS_PYTEST],
            cwd=Path("/"),
            variables=variables,
            timeout_s=_QUESTION_TIMEOUT_S,
        )
    except (MouseError, OSError, subprocess.SubprocessError):
        return False  # the run will say what is wrong with the interpreter
    return answer.returncode == 1


def _suit_unittest(root: Path, files: Snapshot, directory: str, paths: Iterable[str]) -> bool:
    if f"{directory}/manage.py".removeprefix("./") in files:
        return False  # Django's tests need a runner that makes their database
    found, names = False, layout.PytestLayout(directory)
    for path in paths:
        content = content_of(root / path)
        if names.is_test_file(path, []) and needs_pytest(content):
            return False
        found = found or bool(_UNITTESTS.search(content))
    return found


def needs_pytest(content: bytes) -> bool:
    """A plain class does not, if it has no tests or is mixed into another."""
    return bool(_ONLY_PYTESTS.search(content)) or any(
        _TEST_METHOD.search(body) and len(re.findall(rb"\b%b\b" % name, content)) == 1
        for name, body in _PLAIN_CLASS.findall(content)
    )
