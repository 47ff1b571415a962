"""What pytest does about missing toolchains, with and without `--fast`."""

import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
import pytest
from tests.harness import need

def test_unit(): pass
def test_present(): need(True, "Ruby")
def test_go(): need(False, "Go, with gcc,")
def test_node(): need(False, "node24 (run `python -m tests.runners.environments`)")
def test_other(): pytest.skip("for another reason")
def test_project(project): pass
@pytest.mark.thorough
def test_slow(): pass
"""


@pytest.mark.parametrize(
    ("option", "last_line"),
    [
        ("-q", "Toolchains skipped, because they are not installed: Go, with gcc; node24."),
        ("-kpresent or other", "No toolchain was skipped."),
        ("--fast", "1 passed, 4 skipped, 2 deselected"),
    ],
)
def test_the_last_line(tmp_path: Path, option: str, last_line: str) -> None:
    (tmp_path / "test_it.py").write_text(TESTS)
    variables = {
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "--basetemp=temp", option]

    output = subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)

    assert last_line in output.splitlines()[-1]
