from tests.harness import Project, failed_ids


def test_a_class_in_one_test_file_can_break_another_through_a_registry(project: Project):
    project.write(
        {
            "mouse.toml": "retries = 0",
            "orm.py": "class Model: pass",
            "test_a.py": "import orm\ndef test_a(): assert not orm.Model.__subclasses__()",
            "test_b.py": "import orm\ndef test_b(): pass",
        }
    )
    model = "import orm\nclass User(orm.Model): pass\ndef test_b(): pass"
    project.wait()
    project.write({"test_b.py": model})
    assert failed_ids(project.wait()) == {"test_a.py::test_a"}
    (project.root / "test_b.py").unlink()
    assert project.wait()["status"] == "pass"
    project.write({"test_c.py": model})
    assert failed_ids(project.wait()) == {"test_a.py::test_a"}
