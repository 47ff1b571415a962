"""Which files count for a suite whose reads Mouse cannot observe."""

import asyncio
from contextlib import closing

import pytest

from mouse.engine.planning.selection import is_affected
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.source_cache import unseen_edit
from tests.harness import Project

FILES = {
    "mouse.toml": """
        [[suite]]
        directory = "api"
        runner = "pytest"
        [[suite]]
        directory = "web"
        runner = "mocha"
        command = "npm test"
        [[suite]]
        directory = "core"
        runner = "cargo"
        """,
    "api/app.py": "",
    "api/test_app.py": "def test_it(): pass",
    "web/package.json": '{"scripts": {"test": "mocha; ./check-docs | sort"}}',
    "web/README.md": "",
    "core/Cargo.toml": '[package]\nname = "core"\nversion = "0.1.0"',
    "core/tests/expected.md": "",
    "core/tests/sample.py": "",
}


def affected_by(project: Project, path: str) -> set[str]:
    with closing(Workspace(project.root, project.environ)) as workspace:
        asyncio.run(workspace.load())
        edits = [unseen_edit(path, {path: "old"}, {path: "new"})]
        return {b.suite.name for b in workspace.runtimes if is_affected(workspace, b, edits)}


@pytest.fixture(autouse=True)
def _own_state(project: Project, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_STATE_HOME", project.environ["XDG_STATE_HOME"])
    project.write(FILES)


def test_prose_and_fixtures_count_near_the_tests(project: Project) -> None:
    assert affected_by(project, "core/tests/expected.md") == {"core"}
    assert "core" in affected_by(project, "core/tests/sample.py")
    assert affected_by(project, "web/README.md") == {"web"}


def test_another_suites_source_counts_only_if_the_command_leaves_its_folder(
    project: Project,
) -> None:
    assert affected_by(project, "api/app.py") == {"api"}
    project.replace("web/package.json", "./check-docs", "../api/check-docs")
    assert affected_by(project, "api/app.py") == {"api", "web"}
