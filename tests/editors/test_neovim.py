import json
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

from mouse.daemon.client import Client
from tests.editors.support import PYTHON, TYPESCRIPT, Sample
from tests.harness import Project, eventually
from tests.runners import environments

HERE = Path(__file__).parent
MANUAL = (HERE.parents[1] / "docs/editors.md").read_text("utf-8")


@pytest.mark.parametrize("sample", [PYTHON, TYPESCRIPT], ids=["python", "typescript"])
def test_neovim_with_the_manuals_set_up(
    make_project: Callable[..., Project], sample: Sample
) -> None:
    project = make_project("a prójekt")
    sample.write(project)
    project.git("init")
    home = project.root.with_name("home")
    home.mkdir()
    (home / "init.lua").write_text(re.search(r"```lua\n(.*?)```", MANUAL, re.S)[1])
    variables = project.environ | {"SOURCE": sample.source, "TEST": sample.test, "HOME": str(home)}
    variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
    nvim = environments.program(environments.NEOVIM, "nvim")

    ended = subprocess.run(
        [nvim, "-n", "-u", home / "init.lua", "-l", HERE / "neovim.lua"],
        cwd=project.root,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )

    assert ended.returncode == 0, ended.stderr
    shown = json.loads(ended.stdout)
    assert shown["marked"] == sample.files[sample.test].splitlines()[4].strip()
    assert ("-1" in shown["message"], shown["blamed"]) == (True, 2)
    eventually(lambda: Client(project.root).pid is None)
