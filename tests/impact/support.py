"""Saves files under a running daemon, and says what the settled verdict was."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tests.harness import Project, failed_ids

Changes = Mapping[str, str | tuple[str, str] | None]

EVERYTHING = {"*"}
# Triage is not under test here, and each of its experiments costs a process.
NO_RETRIES = {"mouse.toml": "retries = 0\n"}


class Verdict(NamedTuple):
    failed: set[str]
    ran: set[str]  # the test files of the settled runs


def checking(expression: str, imports: str = "", fixture: str = "") -> str:
    """A test file with one test, `test_it`."""
    return f"{imports}\n\ndef test_it({fixture}):\n    assert {expression}\n"


def failing(*names: str) -> set[str]:
    return {f"tests/test_{name}.py::test_it" for name in names}


def files(*names: str) -> set[str]:
    return {f"tests/test_{name}.py" for name in names}


def save_changes(project: Project, changes: Changes) -> None:
    """Each change is a new text, a replacement within the old one, or None to delete."""
    for path, change in changes.items():
        if change is None:
            (project.root / path).unlink()
        elif isinstance(change, tuple):
            project.replace(path, *change)
        else:
            project.write({path: change})


class Watched:
    def __init__(self, project: Project, contents: Mapping[str, str]) -> None:
        self.project = project
        project.write({**NO_RETRIES, **contents})
        self.first = project.wait()
        assert self.first["status"] == "pass", self.first
        self._seq = project.last_seq()

    def save(self, changes: Changes) -> Verdict:
        save_changes(self.project, changes)
        return self.settle()

    def trial(self, changes: Changes) -> Verdict:
        """Save, and then undo: known failures widen the next run, which would hide a miss."""
        paths = {path: self.project.root / path for path in changes}
        before = {path: file.read_text() if file.exists() else None for path, file in paths.items()}
        verdict = self.save(changes)
        assert self.save(before).failed == set()
        return verdict

    def breaks(self, changes: Changes) -> set[str]:
        return self.trial(changes).failed

    def settle(self) -> Verdict:
        report = self.project.wait()
        assert report["status"] == ("fail" if report["failures"] else "pass"), report
        results = self.project.events("TEST_RESULT", after=self._seq)
        self._seq = self.project.last_seq()
        settled = [event.data for event in results if event.data["stage"] == "settled"]
        return Verdict(failed_ids(report), {f for data in settled for f in data["files_tested"]})

    def affected(self, *paths: str) -> dict[str, Any]:
        (suite,) = self.project.mouse("affected", "--json", *paths).report["test_suites"]
        return suite
