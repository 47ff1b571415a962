"""Two environments are equal if what is installed in them is."""

import os
import venv
from base64 import urlsafe_b64encode
from hashlib import sha256
from pathlib import Path

import pytest

from mouse.model.suite import Suite
from mouse.project.settings import Settings, SuiteSettings
from mouse.runners.detection import find_suites
from mouse.runners.protocol import RunnerContext
from mouse.runners.pytest.runner import PytestRunner

HASH = urlsafe_b64encode(sha256(b"RATE = 1\n").digest()).decode().rstrip("=")
INSTALLED = {
    "rates/__init__.py": "RATE = 1\n",
    "by_hand/__init__.py": "A = 1\n",
    "rates-1.0.dist-info/METADATA": "Name: rates\nVersion: 1.0\n",
    "rates-1.0.dist-info/RECORD": f"rates/__init__.py,sha256={HASH},9\n../../../bin/rates,sha256=b,1\n",
}


def digest(folder: Path, changes: dict[str, str]) -> str:
    venv.create(folder / ".venv", symlinks=True)
    [packages] = folder.glob(".venv/lib/*/site-packages")
    for name, text in (INSTALLED | changes).items():
        (packages / name).parent.mkdir(exist_ok=True)
        (packages / name).write_text(text.replace("ROOT", str(folder)))
    for name in changes:
        os.utime(packages / name, (2**31, 2**31))
    suite: Suite = find_suites(folder, Settings(suite=[SuiteSettings(command="pytest")]), {})[0]
    context = RunnerContext(
        root=folder, suite=suite, state=folder, scratch=folder, variables={}, python=None, mask=str
    )
    return PytestRunner(context).toolchain().digest


RECORD = "rates-1.0.dist-info/RECORD"


@pytest.mark.parametrize(
    ("changes", "is_equal"),
    [
        ({RECORD: INSTALLED[RECORD].replace("=b,", "=another shebang,")}, True),
        ({RECORD: INSTALLED[RECORD].replace(HASH, "another build")}, False),
        ({"rates/__init__.py": INSTALLED["rates/__init__.py"]}, True),
        ({"rates/__init__.py": "RATE = 2\n"}, False),
        ({"by_hand/__init__.py": "A = 2\n"}, False),
        ({"loose.py": ""}, False),
        ({"project.pth": "/another/checkout"}, False),
    ],
)
def test_what_makes_them_differ(tmp_path: Path, changes: dict[str, str], is_equal: bool) -> None:
    common = {"project.pth": "ROOT/src"}
    assert (digest(tmp_path / "a", common) == digest(tmp_path / "b", common | changes)) == is_equal
