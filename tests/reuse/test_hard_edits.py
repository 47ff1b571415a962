"""Selection by recorded inputs finds every failure that pytest does, and runs little else."""

import pytest

from benchmarks.edits import Overlay
from benchmarks.hard_edits import hard_edits
from tests.harness import Project
from tests.impact.test_against_pytest import cold_failures
from tests.reuse.support import Recorded

GROUPS = 6
IN_CI = (0, 3)  # the others take another four minutes
BYSTANDER = "cases/test_bystander.py::test_it"


@pytest.mark.parametrize(
    "group",
    [pytest.param(n, marks=() if n in IN_CI else pytest.mark.thorough) for n in range(GROUPS)],
)
def test_hard_edits_fail_what_they_fail_in_pytest(project: Project, group: int) -> None:
    edits = hard_edits()[group::GROUPS]
    files = {path: text for edit in edits for path, text in edit.package("cases").items()}
    files |= {"cases/__init__.py": "", "cases/test_bystander.py": "def test_it(): pass\n"}
    recorded = Recorded(project, files)
    assert (recorded.first["status"], recorded.first["warnings"]) == ("pass", [])

    wrong = {}
    for edit in edits:
        with Overlay(project.root) as overlay:
            overlay.move_to(edit.edited("cases"))
            run, expected = recorded.run({}), cold_failures(project)
        if not expected or run.failed != expected:
            wrong[edit.name] = run.failed, expected, run.report["errors"]
        elif BYSTANDER in run.executed and not edit.may_run_all:
            wrong[edit.name] = "everything ran"
        # A known failure widens the next run, which would hide a miss.
        assert project.run("--only-failed")["status"] == "pass", edit.name
    assert wrong == {}
