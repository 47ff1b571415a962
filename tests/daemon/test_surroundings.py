"""Sources outside the project."""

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
            "test_it.py": f"""
                import pathlib, runpy, time
                import rewritten, sibling
                def test_sibling():
                    assert sibling.VALUE == 1
                def test_makes_a_module(tmp_path):
                    (tmp_path / "made.py").write_text("")
                    runpy.run_path(str(tmp_path / "made.py"))
                    pathlib.Path(rewritten.__file__).write_text(f"# {{time.time()}}")
            """
        }
    )
    project.warm_up()  # which would never return if either of them made the suite run again
    assert project.status()["status"] == "pass"

    (outside / "sibling.py").write_text("VALUE = 2")

    assert failed_ids(project.wait()) == {"test_it.py::test_sibling"}
