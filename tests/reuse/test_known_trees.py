"""Content that has been tested before runs nothing, unless it failed."""

from pathlib import Path

from tests.harness import Project, counts
from tests.impact.support import Watched, checking, failing, files

TWO = {
    "app.py": "ONE = int('1')\n",
    "tests/__init__.py": "",
    "tests/test_a.py": checking("app.ONE == 1", "import app"),
    "tests/test_b.py": checking("app.ONE", "import app"),
}


def test_an_undo_runs_only_what_is_failing(project: Project) -> None:
    watched = Watched(project, TWO)
    harmless = {"app.py": "ONE = int('01')\n", "tests/test_c.py": checking("True")}
    assert watched.save(harmless).ran
    assert watched.save({"app.py": TWO["app.py"], "tests/test_c.py": None}).ran == set()
    assert counts(project.status()) == (2, 0, 0)
    assert watched.save(harmless).ran == set()
    assert (counts(project.status()), project.status()["summary"]["reused"]) == ((3, 0, 0), 3)

    broken = {"app.py": "ONE = int('2')\n"}
    assert watched.save(broken).failed == failing("a")
    assert watched.save(harmless).failed == set()
    verdict = watched.save(broken)
    assert verdict.failed == failing("a") and verdict.ran >= files("a")
    assert project.status()["verified"] != "none"


def test_a_failure_evicts_the_pass_for_the_same_content(project: Project, tmp_path: Path) -> None:
    switch = tmp_path / "switch"
    outside = checking(f"not os.path.exists({str(switch)!r}) or app.ONE == 2", "import app, os")
    watched = Watched(project, {**TWO, "tests/test_a.py": outside})
    switch.touch()
    assert project.run("--all")["status"] == "fail"
    assert watched.save({"app.py": "ONE = int('2')\n"}).failed == set()
    assert watched.save({"app.py": TWO["app.py"]}).failed == failing("a")
