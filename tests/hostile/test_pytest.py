"""Misbehaving tests, many at a time, on each of pytest's paths."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from benchmarks.hostile_cases import CASES, ORDINARY_TESTS, Case, arming, project_of
from tests.daemon.support import processes_of
from tests.harness import Project, counts, eventually, failed_ids
from tests.runners.support import configure, run_cold

FLOOD_BYTES = 2 << 20
PROMPT = [case for case in CASES if not case.hangs]
# Each of these costs a process more, and shows nothing that its neighbour does not.
SLOW = {"exits", "segfaults", "kills_its_group", "segfaults_at_import"}


def prepare(project: Project, cases: Sequence[Case]) -> Path:
    """Returns the temporary folder of its tests."""
    (temp := project.root.parent / "temp").mkdir()
    (bystander := temp.with_name("bystander")).touch()
    project.environ |= {"TMPDIR": str(temp), "BYSTANDER": str(bystander), "MOUSE_RETRIES": "0"}
    project.write(project_of(cases, flood_bytes=FLOOD_BYTES))
    return temp


def assert_reported(report: dict[str, Any], armed: Sequence[Case], *, among: int) -> None:
    expected = {case.test_id: case.words for case in armed if case.words}
    assert failed_ids(report) == expected.keys()
    assert counts(report) == (among + ORDINARY_TESTS - len(expected), len(expected), 0)
    for failure in report["failures"]:
        assert expected[failure["test_id"]] in failure["error_message"]
        assert len(failure["output"].encode()) <= 64 * 1024
        assert len(failure["error_message"]) <= 64 * 1024


def held_bytes(project: Project) -> int:
    """In deleted files that its processes keep open."""
    files = [file for pid in processes_of(project) for file in Path(f"/proc/{pid}/fd").iterdir()]
    return sum(file.stat().st_size for file in files if os.readlink(file).endswith("(deleted)"))


@pytest.mark.parametrize(
    "left_out", [SLOW, pytest.param(set(), marks=pytest.mark.thorough)], ids=["most", "all"]
)
def test_each_is_reported_by_forks_and_cold_runs_and_leaves_nothing(
    project: Project, left_out: set[str]
) -> None:
    cases = [case for case in PROMPT if not (case.is_uncaptured or case.name in left_out)]
    temp = prepare(project, cases)
    project.warm_up()
    for armed in ([case for case in cases if not case.at_import], cases):  # late, then early
        seq = project.last_seq()
        project.write(arming(armed))
        assert_reported(project.result("likely", after=seq)["report"], armed, among=len(cases))
    assert_reported(project.wait(), cases, among=len(cases))

    assert not temp.with_name("bystander").read_text()
    eventually(lambda: not [*temp.glob("pytest-of-*/pytest-*/.lock")])
    project.mouse("stop")
    eventually(lambda: not processes_of(project))


def test_what_a_killed_fork_printed_is_not_kept(project: Project) -> None:
    flood = next(case for case in CASES if case.name == "prints_and_exits")
    prepare(project, [flood])
    (project.root / "test_zzz.py").write_text("")  # so that no later fork reads it
    (project.root / "test_aaa.py").write_text("")
    project.warm_up()
    seq = project.last_seq()
    project.write(arming([flood]))
    assert project.result("likely", after=seq)["failed"] == 1
    project.warm_up()
    assert held_bytes(project) < FLOOD_BYTES // 2


def test_uncaptured_tests_are_reported_and_a_stray_is_not_listened_to(project: Project) -> None:
    cases = [case for case in PROMPT if case.is_uncaptured]
    prepare(project, cases)
    configure(project, "addopts = -s")
    project.write(arming(cases))
    assert_reported(project.wait(), cases, among=len(cases))
    strays = [Path(f"/proc/{pid}/comm") for pid in processes_of(project)]
    eventually(lambda: not any(name.exists() and name.read_text() == "sh\n" for name in strays))


def test_hangs_are_named_and_use_up_no_retries(project: Project) -> None:
    cases = [case for case in CASES if case.hangs]
    prepare(project, cases)
    project.write(arming(cases))
    impatient = (
        "import runpy; "
        "from mouse.model.jobs import TimeLimits; "
        "TimeLimits.of = lambda limits, key: 1 if 'hangs' in key else 60; "
        "runpy.run_module('mouse', run_name='__main__')"
    )
    command = [sys.executable, "-c", impatient, "-C", project.root, "run", "--all", "--json"]
    answer = subprocess.run(command, env=project.environ, capture_output=True, timeout=90)
    assert_reported(json.loads(answer.stdout), cases, among=len(cases))


def test_the_limit_on_output_is_in_bytes(project: Project) -> None:
    project.write({"test_wide.py": "def test_it():\n    print('\\N{MOUSE}' * 60_000)\n    1 / 0"})
    [failure] = run_cold(project)["failures"]
    assert 60_000 < len(failure["output"].encode()) <= 64 * 1024
