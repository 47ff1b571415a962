"""Runs whose exit code says something other than their tests do."""

from tests.harness import Project, failed_ids


def test_a_failure_of_the_command_persists_until_a_full_run_passes(project: Project):
    project.write(
        {
            "conftest.py": """
                import os
                def pytest_sessionfinish(session):
                    if session.testscollected > 1 and not os.environ.get("APPROVED"):
                        session.exitstatus = 1
            """,
            "test_it.py": "def test_a(): pass\ndef test_b(): pass",
        }
    )
    report = project.run("--all")
    (failure,) = report["failures"]
    assert failure["test_id"] == report["suites"][0]["reference_command"]
    assert failure["classification"] == "real_failure"
    assert "no failing test explains" in failure["classification_reason"]

    assert project.run("--filter", "test_a")["status"] == "pass"
    assert failed_ids(project.status()) == {failure["test_id"]}
    assert project.run("--only-failed")["status"] == "fail"

    project.environ["APPROVED"] = "1"
    assert project.run("--only-failed")["status"] == "pass"
    assert project.status()["failures"] == []


def test_failures_that_the_command_ignores_pass_with_a_warning(project: Project):
    project.write(
        {
            "mouse.toml": "fail_on_flaky = true",
            "conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 0",
            "test_it.py": "def test_a(): pass\ndef test_b(): assert 0",
        }
    )
    answer = project.mouse("run", "--all")
    assert answer.exit_code == 0, answer.out
    assert "PASS  1 ignored, 1 passed" in answer.out
    assert sum("ignores" in warning for warning in project.status()["warnings"]) == 1

    project.replace("test_it.py", "assert 0", "__import__('os')._exit(1)")
    assert project.run("--all", "--retries=0")["status"] == "fail"
