"""Every run goes through the executor, as data that another process could take."""

from functools import partial

from pydantic import TypeAdapter

from mouse.engine.execution.running_tests import RunningTests
from mouse.engine.executor.local import LocalExecutor
from mouse.model.jobs import Job, TimeLimits
from mouse.model.outcomes import RunResult
from tests.daemon.support import SHOP, TOTAL, break_total
from tests.engine.support import run_all

JOBS, RESULTS = TypeAdapter(Job), TypeAdapter(RunResult)


class ThroughJson(LocalExecutor):
    def __init__(self, jobs, workspace):
        super().__init__(workspace)
        self._jobs = jobs

    async def run(self, job, listener):
        self._jobs.append(received := JOBS.validate_json(JOBS.dump_json(job)))
        assert received == job
        return RESULTS.validate_json(RESULTS.dump_json(await super().run(received, listener)))


def test_builds_tests_coverage_and_reruns_are_all_jobs(project):
    log = project.root.parent / "starts"
    project.write(
        SHOP
        | {
            "conftest.py": f"open({str(log)!r}, 'a').write('tests ')",
            "coverage.sh": r"printf 'SF:prices.py\nDA:1,1\nend_of_record\n'",
            "mouse.toml": f"""
                [[suite]]
                runner = "pytest"
                build_command = "printf 'build ' >> {log}"
                coverage_command = "printf 'coverage ' >> {log}; sh coverage.sh"
                """,
        }
    )
    break_total(project)
    jobs = []
    report = run_all(project, partial(ThroughJson, jobs), builds=True, coverage=True)

    [failure] = report.failures
    assert (failure.test_id, failure.classification) == (TOTAL, "real_failure")
    assert failure.retry_results and report.coverage
    assert [job.step for job in jobs] == log.read_text().split()
    assert [job.step for job in jobs[:4]] == ["build", "tests", "coverage", "tests"]


def test_a_quick_suite_that_has_ended_does_not_make_a_slow_test_look_hung():
    running = RunningTests()
    limits = TimeLimits(test_s=5, by_key_s={"slow.py::test": 90})
    running.started("slow", "slow.py::test", limits, now=0)
    running.started("quick", "quick.py::first", limits, now=1)
    running.finished("quick", "quick.py::first")
    running.started("quick", "quick.py::crashes", limits, now=2)
    assert running.has_a_hang(now=8)
    running.suite_ended("quick")
    assert not running.has_a_hang(now=89)
    assert running.has_a_hang(now=91)
