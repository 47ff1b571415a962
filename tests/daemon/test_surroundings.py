"""What a suite uses outside the project."""

import sys
import venv
from pathlib import Path

from tests.harness import Project, failed_ids


def test_a_sibling_is_an_input_and_modules_that_tests_make_are_not(
    project: Project, tmp_path: Path
):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "sibling.py").write_text("VALUE = 1")
    (outside / "rewritten.py").write_text("")
    project.environ["PYTHONPATH"] = str(outside)
    project.write(
        {
            "test_it.py": """
                import pathlib, runpy, time
                import rewritten, sibling
                def test_sibling():
                    assert sibling.VALUE == 1
                def test_makes_a_module(tmp_path):
                    (tmp_path / "made.py").write_text("")
                    runpy.run_path(str(tmp_path / "made.py"))
                    pathlib.Path(rewritten.__file__).write_text(f"# {time.time()}")
            """
        }
    )
    project.warm_up()  # which would never return if either of them made the suite run again
    assert project.status()["status"] == "pass"

    (outside / "sibling.py").write_text("VALUE = 2")

    assert failed_ids(project.wait()) == {"test_it.py::test_sibling"}


def test_an_environment_made_under_the_daemon_is_taken_up(project: Project, tmp_path: Path):
    venv.create(tmp_path / "bare")
    del project.environ["MOUSE_PYTHON"]
    project.environ["VIRTUAL_ENV"] = str(tmp_path / "bare")
    project.write({"test_it.py": "def test_it(): pass"})
    assert "pytest is not installed" in project.wait()["errors"][0]["message"]

    (project.root / ".venv").symlink_to(sys.prefix)

    assert project.wait()["status"] == "pass"
