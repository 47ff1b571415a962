"""Results and state that outlive what they were true of."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.harness import Project, counts, eventually, failed_ids
from tests.impact.support import Watched, checking, failing

SMALL = {
    "app.py": "def value():\n    return 1\n",
    "tests/test_app.py": checking("app.value() == 1", "import app"),
}


def test_an_edit_of_the_same_size_and_time_and_its_undo(project: Project) -> None:
    watched = Watched(project, SMALL)
    project.warm_up()
    for path, old, new, failed in [
        ("app.py", "1", "2", failing("app")),
        ("app.py", "2", "1", set()),
        ("tests/test_app.py", "1", "2", failing("app")),
        ("tests/test_app.py", "2", "1", set()),
    ]:
        file, draft = project.root / path, project.root.parent / "draft"
        draft.write_text(file.read_text().replace(old, new))
        os.utime(draft, ns=(file.stat().st_atime_ns, file.stat().st_mtime_ns))
        draft.replace(file)
        assert watched.settle().failed == failed

    seq = project.last_seq()
    project.replace("app.py", "1", "2")
    eventually(lambda: project.events("TEST_FAILED", after=seq))
    assert watched.save({"app.py": ("2", "1")}).failed == set()


def test_a_failure_stays_with_true_lines_and_leaves_for_good(project: Project) -> None:
    changing_ids = """
        import app, pytest, uuid
        @pytest.mark.parametrize("name", [uuid.uuid4().hex])
        def test_it(name):
            assert app.value()
    """
    watched = Watched(project, SMALL | {"tests/test_ids.py": changing_ids, "other.py": ""})
    assert len(watched.save({"app.py": ("1", "0")}).failed) == 2
    assert watched.save({"app.py": ("0", "2")}).failed == failing("app")
    assert watched.save({"other.py": "VALUE = 1\n"}).failed == failing("app")

    (before,) = project.status()["failures"]
    project.replace("tests/test_app.py", "import app", "# Two\n# lines.\nimport app")
    (after,) = project.wait()["failures"]
    assert after["line"] == before["line"] + 2

    renamed = watched.save({"tests/test_app.py": ("test_it", "test_renamed")})
    assert renamed.failed == {"tests/test_app.py::test_renamed"}
    assert watched.save({"tests/test_app.py": None}).failed == set()
    project.mouse("stop")
    assert counts(project.wait()) == (1, 0, 0)


def test_an_interrupted_run_is_still_pending(project: Project, tmp_path: Path) -> None:
    gate, arrived = tmp_path / "gate", tmp_path / "arrived"
    slow = f"""
        import app, os, time
        def test_it():
            while os.path.exists({str(gate)!r}):
                open({str(arrived)!r}, "w").close()
                time.sleep(0.01)
            assert app.value() == 1
    """
    project.write(SMALL | {"mouse.toml": "retries = 0\n", "tests/test_app.py": slow})
    assert project.run("--all")["status"] == "pass"
    gate.touch()
    project.replace("app.py", "1", "2")
    with subprocess.Popen(project.command("run", "app.py"), env=project.environ) as run:
        eventually(arrived.exists)
        run.terminate()
    gate.unlink()
    assert project.mouse("status").exit_code == 3
    assert failed_ids(project.wait()) == failing("app")


def test_changed_variables_reach_the_tests(project: Project) -> None:
    watched = Watched(
        project,
        {
            ".env.test": "FROM_FILE=1\n",
            "tests/test_file.py": checking("os.environ['FROM_FILE'] == '1'", "import os"),
            "tests/test_shell.py": checking("'FROM_SHELL' not in os.environ", "import os"),
        },
    )
    project.warm_up()
    assert watched.breaks({".env.test": "FROM_FILE=2\n"}) == failing("file")
    project.mouse("stop")
    project.environ["FROM_SHELL"] = "1"
    assert watched.settle().failed == failing("shell")


def test_upgraded_dependencies(project: Project, tmp_path: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    project.environ["MOUSE_PYTHON"] = str(tmp_path / "env/bin/python")
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "paths.pth").write_text(f"{sysconfig.get_path('purelib')}\n{tmp_path / 'linked'}\n")
    for name in ("dependency", "dependency-1.dist-info"):
        (packages / name).mkdir()
    (packages / "dependency/__init__.py").write_text("VERSION = 1\n")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/editable.py").write_text("VERSION = 1\n")
    watched = Watched(
        project,
        {
            "tests/test_dependency.py": checking("dependency.VERSION == 1", "import dependency"),
            "tests/test_editable.py": checking("editable.VERSION == 1", "import editable"),
        },
    )
    for version, failed in [("20", failing("editable")), ("1", set())]:
        (tmp_path / "linked/editable.py").write_text(f"VERSION = {version}\n")
        assert watched.settle().failed == failed
    (packages / "dependency/__init__.py").write_text("VERSION = 20\n")
    (packages / "dependency-1.dist-info").rename(packages / "dependency-20.dist-info")
    assert watched.settle().failed == failing("dependency")
