"""A store that a release wrote opens whole in every later one."""

import shutil
from pathlib import Path

from blackboard.location import state_dir
from tests.harness import Project, counts, failed_ids

TOTAL, UNSTEADY = "test_prices.py::test_total", "test_prices.py::test_unsteady"


def test_format_1_keeps_its_runs_results_and_flaky_tests(project: Project) -> None:
    shutil.copy(Path(__file__).parent / "format_1/state.db", state_dir(project.root))
    project.write({"test_prices.py": "def test_total(): pass"})

    [run] = project.mouse("history", "--json").report["runs"]
    report = project.mouse("report", run["run_id"], "--format=json").report
    assert (counts(report), failed_ids(report)) == ((1, 2, 0), {TOTAL, UNSTEADY})
    assert project.mouse("report", run["run_id"], "--format=junit").out.count("<testcase") == 3
    [flaky] = project.mouse("flaky", "--json").report["flaky_tests"]
    assert flaky["test_id"] == UNSTEADY
    assert project.mouse("status").exit_code == 3

    assert counts(project.run("--all")) == (1, 0, 0)
    results = project.mouse("history", "test_total", "--json").report["results"]
    assert [each["result"] for each in results] == ["pass", "fail"]
