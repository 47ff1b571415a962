"""`mouse status` with no daemon remembers its answer, and never for too long."""

import subprocess
import sys

from blackboard.location import state_dir
from mouse.cli import memo
from tests.harness import Project, eventually


def test_a_remembered_status_gives_way_to_any_change(project: Project):
    project.write(
        {"pkg/lib.py": "A = 1", "test_it.py": "from pkg import lib\ndef test_it(): assert lib.A"}
    )
    kept = state_dir(project.root) / "status.memo"

    def remembered() -> int:
        kept.unlink(missing_ok=True)
        eventually(lambda: project.mouse("status") and kept.exists())
        return project.mouse("status").exit_code

    assert remembered() == 3
    project.run("--all")
    assert project.mouse("status").exit_code == 0
    assert remembered() == 0
    project.write({"pkg/new.py": ""})
    assert project.mouse("status").exit_code == 3
    (project.root / "pkg/new.py").unlink()
    assert remembered() == 0
    project.replace("pkg/lib.py", "1", "0")
    assert project.mouse("status").exit_code == 3
    assert memo.recall(state_dir(project.root), as_json=True) is None


def test_the_commands_start_without_the_heavy_imports():
    heavy = "{'pydantic', 'networkx', 'structlog', 'asyncio', 'sqlite3'}"
    script = f"import sys, mouse.cli.group; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
