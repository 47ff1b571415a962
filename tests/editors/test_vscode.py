import json
import zipfile
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.editors import code_server
from tests.harness import Project

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]  # one build folder


def test_the_extension_passes_its_checks_and_is_built() -> None:
    with zipfile.ZipFile(code_server.build_extension()) as package:
        manifest = json.loads(package.read("extension/package.json"))

        assert package.getinfo(f"extension/{manifest['main'].removeprefix('./')}").file_size
    assert manifest["capabilities"]["untrustedWorkspaces"]["supported"] is False


@pytest.mark.thorough
def test_a_break_shows_in_vs_code_and_clears(
    make_project: Callable[..., Project], tmp_path: Path
) -> None:
    project = make_project("cart")

    seen = code_server.drive(project.root, project.environ, tmp_path / "editor")

    assert seen["untrusted"] == {"items": 0, "hasRun": False}
    assert "assert" in seen["message"]
