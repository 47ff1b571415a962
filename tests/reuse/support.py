"""A project whose inputs are recorded, and the tests that each later run executes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tests.harness import Project, failed_ids
from tests.impact.support import NO_RETRIES, Changes, save_changes


class Run(NamedTuple):
    failed: set[str]
    executed: set[str]  # test ids
    report: dict[str, Any]


class Recorded:
    """Driven by `mouse run`, which takes its changes from git."""

    def __init__(self, project: Project, contents: Mapping[str, str]) -> None:
        self.project = project
        project.write({**NO_RETRIES, ".gitignore": "__pycache__\n", **contents})
        project.git("init", "-q")
        self.commit()
        self.first = project.run("--all", "--record")

    def commit(self) -> None:
        self.project.git("add", "-A")
        self.project.git("commit", "-qm", "a step", "--allow-empty")

    def save(self, changes: Changes) -> None:
        save_changes(self.project, changes)

    def run(self, changes: Changes, *arguments: str) -> Run:
        self.save(changes)
        report = self.project.run(*arguments)
        return Run(failed_ids(report), executed_in(self.project, report["run_id"]), report)

    def affected(self) -> dict[str, Any]:
        [suite] = self.project.mouse("affected", "--json").report["test_suites"]
        return suite


def executed_in(project: Project, run_id: str) -> set[str]:
    """A test's history has only the runs that executed it."""
    results = project.mouse("history", "test", "--json", "--limit=1000").report["results"]
    return {each["test_id"] for each in results if each["run_id"] == run_id}
