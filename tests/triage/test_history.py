"""What past runs add to a class, and how they are shown."""

import json
from pathlib import Path

import pytest

from tests.harness import Project


@pytest.fixture
def switch(project: Project, tmp_path: Path) -> Path:
    """While this file exists the test fails: something that varies, unseen by Mouse."""
    switch = tmp_path / "switch"
    project.write(
        {
            "lib.py": "def double(n):\n    return n * 2\n",
            "other.py": "def unrelated():\n    return 1\n",
            "test_it.py": f"""
                import os, lib
                def test_it():
                    assert lib.double(2) == 4
                    assert not os.path.exists({str(switch)!r})
            """,
        }
    )
    return switch


def only_failure(project: Project) -> dict:
    (failure,) = project.run("--all")["failures"]
    return failure


def flaky_tests(project: Project) -> list[dict]:
    return json.loads(project.mouse("flaky", "--json").out)["flaky_tests"]


def test_a_failure_on_inputs_that_have_passed_is_flaky_until_an_edit_breaks_it(project, switch):
    assert project.run("--all")["status"] == "pass"
    assert flaky_tests(project) == []
    project.replace("other.py", "1", "2")
    switch.touch()

    report = project.run("--all")

    assert report["status"] == "fail"
    assert report["failures"][0]["classification"] == "flaky_candidate"
    (flaky,) = flaky_tests(project)
    assert (flaky["test_id"], flaky["runs"], flaky["rate"]) == ("test_it.py::test_it", 2, 0.5)
    assert flaky["first_seen"] <= flaky["last_seen"]
    assert "1 of 2 runs" in project.mouse("flaky").out

    project.replace("lib.py", "n * 2", "n * 3")
    failure = only_failure(project)
    assert failure["classification"] == "real_failure"
    assert "known to be flaky" in failure["classification_reason"]


def test_a_pass_on_inputs_that_have_failed_is_proof_too(project, switch):
    switch.touch()
    assert only_failure(project)["classification"] == "real_failure"
    switch.unlink()

    report = project.run("--all")

    assert report["status"] == "pass"
    assert any("identical inputs" in warning for warning in report["warnings"])
    assert [flaky["test_id"] for flaky in flaky_tests(project)] == ["test_it.py::test_it"]
    results = json.loads(project.mouse("history", "test_it", "--json").out)["results"]
    assert [result["result"] for result in results] == ["pass", "fail"]
    assert results[0]["inputs"] == results[1]["inputs"]
    runs = json.loads(project.mouse("history", "--json").out)["runs"]
    assert (runs[0]["run_id"], runs[0]["status"]) == (report["run_id"], "pass")
    assert project.mouse("history", "no_such_test").exit_code == 2


def test_breaking_and_fixing_is_not_flakiness(project, switch):
    for old, new in (("* 2", "* 2"), ("* 2", "* 3"), ("* 3", "* 2"), ("* 2", "* 3")):
        project.replace("lib.py", old, new)
        report = project.run("--all")
    assert [failure["classification"] for failure in report["failures"]] == ["real_failure"]
    assert flaky_tests(project) == []


def test_a_known_flaky_test_that_fails_in_a_new_way_after_an_edit_is_real(
    project, switch, tmp_path
):
    project.run("--all")
    switch.touch()
    project.run("--all")
    switch.unlink()
    once = tmp_path / "once"
    once.touch()
    project.replace(
        "lib.py",
        "    return",
        f"    import os\n    if os.path.exists('{once}'): os.remove('{once}'); 1 / 0\n    return",
    )

    report = project.run("--all")

    assert (report["status"], report["failures"][0]["classification"]) == ("fail", "real_failure")
    assert "new way" in report["failures"][0]["classification_reason"]


def test_a_test_that_fails_in_one_environment_only_is_shown_as_such(project: Project):
    project.write(
        {"test_it.py": "import os\ndef test_it(): assert not {'CI', 'OTHER'} & set(os.environ)"}
    )
    project.run("--all")
    project.environ["OTHER"] = "1"
    assert only_failure(project)["classification"] == "real_failure"
    project.environ["CI"] = "true"

    failure = only_failure(project)

    assert failure["classification"] == "environment_issue"
    assert "CI was absent, now true" in failure["classification_reason"]
    assert flaky_tests(project) == []
    assert "CI was absent, now true" in project.mouse("history", "test_it").out


def test_a_test_far_slower_than_usual_is_noted(project: Project):
    project.write({"test_it.py": "import time\ndef test_it(): time.sleep(0)"})
    project.run("--all")
    project.replace("test_it.py", "sleep(0)", "sleep(2.5)")

    warnings = project.run("--all")["warnings"]

    assert [w.partition(" was far slower")[0] for w in warnings] == [
        "test_it.py::test_it",
        "The suite pytest",
    ]


def test_a_test_that_needs_an_earlier_one_is_order_dependent(project: Project):
    project.write(
        {"test_it.py": "SET = []\ndef test_sets(): SET.append(1)\ndef test_needs(): assert SET"}
    )
    project.run("--all")
    report = project.run("--filter", "needs")
    assert [flaky["pattern"] for flaky in report["flaky_candidates"]] == ["order_dependent"]
