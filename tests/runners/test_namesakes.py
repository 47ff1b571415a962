"""Test files with one name, outside packages: pytest can load only the first."""

from tests.harness import Project, counts
from tests.runners.support import plain_counts


def test_a_new_file_that_clashes_with_an_old_one_fails(project: Project) -> None:
    project.write({"a/test_same.py": "def test_a(): pass"})
    assert project.wait()["status"] == "pass"
    project.write({"b/test_same.py": "def test_b(): pass"})
    assert counts(project.wait()) == plain_counts(project) == (1, 1, 0)
    project.replace("b/test_same.py", "pass", "assert 1")
    assert counts(project.wait()) == (1, 1, 0)
    (project.root / "a/test_same.py").unlink()
    assert counts(project.wait()) == (1, 0, 0)
