"""A repository of which only a part is set up."""

import re
import sys
import venv
from pathlib import Path

from mouse.runners.node.manifest import not_installed
from tests.harness import Project


def test_the_advice_leaves_out_a_suite_whose_runner_is_missing(project: Project) -> None:
    for folder in ("api", "tools/ménage"):
        project.write({f"{folder}/pytest.ini": "", f"{folder}/test_it.py": "def test_it(): pass"})
    venv.create(project.root / "tools/ménage/.venv")
    del project.environ["MOUSE_PYTHON"]
    project.environ["VIRTUAL_ENV"] = sys.prefix

    answer = project.mouse("wait")

    assert answer.exit_code == 2
    setting = re.search(r"To go on without tools/ménage, set `(.*)` in mouse.toml", answer.out)
    assert setting, answer.out
    project.write({"mouse.toml": setting[1]})
    assert project.mouse("wait").exit_code == 0


def test_a_package_with_nothing_installed_is_not_told_to_add_its_runner(tmp_path: Path) -> None:
    (tmp_path / "package-lock.json").write_text("{}")
    assert not_installed(tmp_path, "vitest").hint == "run `npm install`"

    (tmp_path / "node_modules").mkdir()
    assert not_installed(tmp_path, "vitest").hint == "run `npm install -D vitest`"
