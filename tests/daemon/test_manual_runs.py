"""The daemon stays out of the way of tests that are started by hand."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mouse.engine.planning.plan import HOLDING
from tests.daemon.support import TOTAL, break_total
from tests.harness import Project, eventually, failed_ids

RUNNER = "import sys; print(flush=True); sys.stdin.read()"
# In another process, since a scan leaves out the children of the one that makes it.
SCAN = """
import sys
from pathlib import Path
from mouse.daemon.scheduling.manual_runs import ManualRuns, Sought
print(*ManualRuns(Path(sys.argv[1]), Path(sys.argv[2])).scan(Sought({"python"})))
"""
FAILS_ONCE = """
    import os

    def test_shared():
        if os.path.exists("../locked"):
            os.remove("../locked")
            raise AssertionError("the database is locked")
"""


@contextmanager
def by_hand(scripts: Path, cwd: Path, *arguments: str, first: str = "") -> Iterator[int]:
    """A process that looks like pytest, and runs until the block ends."""
    (scripts / "pytest").write_text(f"{first}\n{RUNNER}")
    cwd.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-IS", scripts / "pytest", *arguments]
    with subprocess.Popen(command, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        yield run.pid


def test_only_a_run_by_hand_in_this_checkout_counts(tmp_path: Path):
    root, store = tmp_path / "project", tmp_path / "state.db"
    (root / "clone" / ".git").mkdir(parents=True)
    with (
        by_hand(tmp_path, root / "tests") as wanted,
        by_hand(tmp_path, root, "--looponfail"),
        by_hand(tmp_path, root / "clone"),
        by_hand(tmp_path, tmp_path / "project-2"),
        by_hand(tmp_path, root, first=f"like_mouse_run = open({str(store)!r}, 'w')"),
    ):
        found = subprocess.check_output([sys.executable, "-c", SCAN, root, tmp_path], text=True)
    assert found.split() == [str(wanted)]


def test_a_save_is_held_until_the_run_by_hand_ends(shop: Project, tmp_path: Path):
    shop.warm_up()
    with by_hand(tmp_path, shop.root) as pid:
        eventually(lambda: f"pid {pid}" in " ".join(shop.status()["daemon"]["notes"]))
        seq = shop.last_seq()
        break_total(shop)
        eventually(lambda: shop.activity() == HOLDING)
        assert "no test starts until it ends" in shop.mouse("status").out
        assert not shop.events("TEST_STARTED", "TEST_FAILED", "TEST_RESULT", after=seq)
    assert failed_ids(shop.result("settled", after=seq)["report"]) == {TOTAL}


def test_a_waiter_is_answered_and_the_overlap_makes_no_test_flaky(project: Project, tmp_path: Path):
    project.environ["MOUSE_SELECTION"] = "imports"  # so that no stored result will do
    project.write({"test_shared.py": FAILS_ONCE})
    project.warm_up()
    with by_hand(tmp_path, project.root):
        eventually(lambda: "by hand" in " ".join(project.status()["daemon"]["notes"]))
        (tmp_path / "locked").touch()
        project.replace("test_shared.py", "import os", "# no likely run\nimport os")
        report = project.wait()
    assert (report["status"], report["flaky_candidates"]) == ("pass", [])
    assert "none was recorded as flaky" in " ".join(report["warnings"])
    assert "test_shared" not in project.mouse("flaky").out
