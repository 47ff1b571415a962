from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.engine.executor.sharding import split
from mouse.model.jobs import Job
from tests.harness import Project, counts, failed_ids
from tests.runners.environments import MIDDLE
from tests.runners.support import configure, use


@settings(derandomize=True, database=None)
@given(st.dictionaries(st.text("abc", min_size=1), st.floats(1, 5000)), st.integers(1, 5))
def test_each_file_goes_to_one_worker_and_loads_differ_by_less_than_a_file(costs, workers):
    jobs = split(Job(files=tuple(costs)), costs, workers)
    assert sorted(file for job in jobs for file in job.files) == sorted(costs)
    loads = [sum(map(costs.get, job.files)) for job in jobs]
    assert max(loads) - min(loads) <= max(costs.values(), default=0) + 1e-6


def test_two_workers_run_every_test_once_including_files_that_are_new(project: Project, tmp_path):
    log = tmp_path / "ran"
    test = f"""
        import os, time
        def test_it():
            time.sleep(0.35)
            with open({str(log)!r}, "a") as log:
                log.write(f"{{__name__}} {{os.environ['MOUSE_WORKER']}}\\n")
            assert __name__ != "test_b"
    """
    project.write({"mouse.toml": "workers = 2\nretries = 0", "test_a.py": test, "test_b.py": test})
    project.run("--all")
    log.unlink()
    project.write({"test_c.py": test})

    report = project.run("--all")

    assert (counts(report), failed_ids(report)) == ((2, 1, 0), {"test_b.py::test_it"})
    ran = [line.split() for line in log.read_text().splitlines()]
    assert sorted(name for name, _ in ran) == ["test_a", "test_b", "test_c"]
    assert {worker for _, worker in ran} == {"0", "1"}
    assert project.status()["verified"] == "full"
    assert [each["what"] for each in report["not_checked"]] == ["the suite in one process"]


def test_a_full_run_with_a_coverage_threshold_is_not_split(project: Project):
    use(project, MIDDLE, "pytest_cov.plugin")
    configure(project, "addopts = --cov=shop --cov-fail-under=100")
    tests = {f"test_{n}.py": "import shop\ndef test_it(): pass\n" for n in range(7)}
    project.write(
        {"mouse.toml": "workers = 2", "shop.py": "def unused():\n    return 1\n", **tests}
    )

    report = project.run("--all")

    assert (report["status"], counts(report), report["not_checked"]) == ("fail", (7, 0, 0), [])
    assert "command failed, 7 passed" in project.mouse("status").out
