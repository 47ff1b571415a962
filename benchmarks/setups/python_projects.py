"""What the set-ups of Python's runners share."""

import json
import os
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path

from uv import find_uv_bin

from benchmarks.setups import toolchains
from benchmarks.setups.model import Changes, Replace, Setup, Step, Variables

APP = "def double(number):\n    return number * 2\n"
TEST = "from app import double\n\ndef test_double():\n    assert double(2) == 4\n"
BREAK = Step({"app.py": Replace("* 2", "* 3")}, passes=False)
FIX = Step({"app.py": Replace("* 3", "* 2")}, passes=True)

pytest_setup = partial(Setup, runner="pytest", command="pytest", toolchain=toolchains.python)


def configured(command: str) -> Changes:
    return {"mouse.toml": f"[[suite]]\ncommand = {json.dumps(command)}\n"}


def settings(*lines: str) -> Changes:
    return {"pytest.ini": "\n".join(["[pytest]", "pythonpath = .", *lines, ""])}


def project(*parts: Changes) -> Step:
    """A module and its test, which pass, with these laid over them."""
    files = {"app.py": APP, "tests/test_app.py": TEST, **settings()}
    for part in parts:
        files |= part
    return Step(files, passes=True)


def checking(body: str, imports: str = "os") -> Changes:
    """One more test file."""
    lines = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return {"tests/test_more.py": f"import {imports}\n\ndef test_more():\n{lines}\n"}


def with_uv(toolchain: Callable[[Path], Variables]) -> Callable[[Path], Variables]:
    """The environment is shared, so the project's own command must not sync it either."""

    def prepare(root: Path) -> Variables:
        toolchain(root)
        path = f"{os.path.dirname(find_uv_bin())}{os.pathsep}{os.environ['PATH']}"
        return Variables(activated={"PATH": path, "UV_NO_SYNC": "1", "UV_OFFLINE": "1"})

    return prepare
