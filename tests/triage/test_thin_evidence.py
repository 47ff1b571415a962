"""Runs that prove less than they seem to."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.harness import Project, eventually, failed_ids


def classes(report: dict) -> dict[str, str]:
    return {failure["test_name"]: failure["classification"] for failure in report["failures"]}


def test_a_victim_that_fails_like_a_real_failure_outlives_its_fix(project: Project):
    project.write(
        {
            "state.py": "SEEN = []",
            "test_a.py": "import state\ndef test_dirty(): state.SEEN.append(1)",
            "test_b.py": "import state\ndef test_real(): assert 1 == 2\n"
            + "".join(f"def test_v{n}(): x = len(state.SEEN); assert x == 0\n" for n in range(11)),
        }
    )
    project.run("--all")
    project.replace("test_b.py", "1 == 2", "1 == 1")
    assert len(project.run("test_b.py")["failures"]) == 11


def test_an_unfinished_run_stays_an_error_after_a_narrow_one(project: Project):
    project.write({"test_a.py": "def test_a(): pass", "test_b.py": "def test_b(): assert 0"})
    project.run("--all", "--retries=0")
    assert project.run("--all", "--timeout=0.001", "--retries=0")["status"] == "error"
    project.run("test_a.py")
    assert project.status()["status"] != "pass"


def test_a_run_in_another_environment_does_not_speak_for_the_daemon(project: Project):
    project.write({"test_it.py": "import os\ndef test_it(): assert os.environ.get('MODE')"})
    assert project.wait()["status"] == "fail"
    project.environ["MODE"] = "1"
    assert project.run("--all")["status"] == "pass"
    assert project.wait()["status"] == "fail"


def test_only_failed_follows_a_renamed_test(project: Project):
    project.write({"test_it.py": "def test_old(): assert 0"})
    project.run("--all")
    project.replace("test_it.py", "old", "new")
    assert failed_ids(project.run("--only-failed")) == {"test_it.py::test_new"}


def test_a_fix_saved_during_triage_does_not_make_a_test_flaky(project: Project, tmp_path: Path):
    gate = tmp_path / "gate"
    project.write(
        {
            "lib.py": "VALUE = 0",
            "test_it.py": f"""
                import lib, os, time
                def test_it(): assert lib.VALUE
                def test_gate():
                    while not os.path.exists({str(gate)!r}): time.sleep(0.01)
            """,
        }
    )
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(project.wait)
        eventually(lambda: project.events("TEST_FAILED"))
        project.replace("lib.py", "0", "1")
        gate.touch()
        waiting.result()

    results = [event.data["report"] for event in project.events("TEST_RESULT")]
    assert not any(report["flaky_candidates"] for report in results)
    assert project.wait()["status"] == "pass"
    assert "No test" in project.mouse("flaky").out


def test_an_edit_that_always_needs_more_time_is_real(project: Project):
    project.write({"test_it.py": "import time\ndef test_it(): time.sleep(0)"})
    project.run("--all")
    project.replace("test_it.py", "sleep(0)", "sleep(4.05)")
    assert classes(project.run("--all", "--timeout=4")) == {"test_it": "real_failure"}


def test_a_deleted_ignored_input_is_a_change(project: Project):
    test = "def test_it(): assert open('local.txt').read()"
    project.write({".gitignore": "local.txt", "local.txt": "x", "test_it.py": test})
    project.run("--all")
    (project.root / "local.txt").unlink()
    assert classes(project.run("--all")) == {"test_it": "real_failure"}


def test_a_namesake_inside_a_package_is_not_the_missing_dependency(project: Project):
    project.write(
        {
            "app/__init__.py": "",
            "app/kafkaish.py": "import kafkaish",
            "docs/kafkaish.md": "",
            "test_it.py": "def test_it(): import app.kafkaish",
        }
    )
    assert classes(project.run("--all")) == {"test_it": "environment_issue"}


def test_an_old_failure_is_not_new_after_a_passing_syntax_error(project: Project):
    project.write(
        {"lib.py": "VALUE = 1", "test_it.py": "import lib\ndef test_it(): assert lib.VALUE"}
    )
    for content in ("VALUE = 1", "VALUE = 0", "VALUE = (", "VALUE = 0  # again"):
        project.write({"lib.py": content})
        report = project.run("--all", "--retries=0")
    (failure,) = report["failures"]
    assert (failure["is_new"], failure["related_changes"]) == (
        False,
        [{"file": "lib.py", "line": 1}],
    )
