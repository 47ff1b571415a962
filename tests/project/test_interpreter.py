import sys

import pytest

from mouse.model.errors import MouseError
from mouse.project.interpreter import find_interpreter
from tests.project.support import write


def link_python(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(sys.executable)
    return path


def test_each_place_is_tried_in_order_and_links_stay_links(tmp_path):
    places = ["api/.venv", "api/venv", ".venv", "venv", "uv", "active", "conda", "poetry"]
    pythons = [link_python(tmp_path / place / "bin/python") for place in places]
    pythons.append(link_python(tmp_path / "path/python3"))
    poetry = f"#!/bin/sh\necho notice\necho '{tmp_path}/poetry/bin/python'\n"
    write(tmp_path, {"poetry.lock": "", "path/poetry": poetry})
    (tmp_path / "path/poetry").chmod(0o755)
    environ = {
        "UV_PROJECT_ENVIRONMENT": "uv",
        "VIRTUAL_ENV": str(tmp_path / "active"),
        "CONDA_PREFIX": str(tmp_path / "conda"),
        "PATH": str(tmp_path / "path"),
    }
    for python in pythons:
        assert find_interpreter(tmp_path, "api", None, environ) == python
        python.unlink()
    with pytest.raises(MouseError) as caught:
        find_interpreter(tmp_path, "api", None, environ)
    assert caught.value.code == "command_not_found"


@pytest.mark.parametrize("configured", ["my env/bin/python", "my env", "python"])
def test_the_setting_is_a_file_an_environment_or_a_command(tmp_path, configured):
    python = link_python(tmp_path / "my env/bin/python")
    assert find_interpreter(tmp_path, ".", configured, {"PATH": str(python.parent)}) == python


def test_a_wrong_setting_is_not_papered_over(tmp_path):
    link_python(tmp_path / ".venv/bin/python")
    with pytest.raises(MouseError, match="'gone/python'"):
        find_interpreter(tmp_path, ".", "gone/python", {})
