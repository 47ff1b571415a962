"""What `mouse doctor` finds that would otherwise show only as a puzzling run."""

import json
from pathlib import Path

import pytest

from blackboard import platforms
from mouse.doctor import state
from mouse.doctor.checks import Check
from mouse.doctor.checkup import examine
from tests.harness import Project
from tests.runners.environments import node_modules

TEST = "def test_it(): pass"


def found(project: Project, subject: str) -> list[Check]:
    checks = examine(project.root, project.environ)
    assert not [check for check in checks if "could not be checked" in check.finding]
    return [check for check in checks if check.subject == subject]


def test_pytest_with_nothing_to_collect(project: Project) -> None:
    settings = '[tool.pytest.ini_options]\ntestpaths = ["unit"]\n'
    project.write({"pyproject.toml": settings, "unit/check_it.py": TEST, "test_other.py": TEST})
    [check] = found(project, "tests")
    assert check.finding.startswith("pytest looks for test_*.py or *_test.py in unit")
    project.write({"pyproject.toml": settings + 'python_files = "check_*.py"\naddopts = "-k no"'})
    assert found(project, "tests") == []
    project.run("--all")
    [check] = found(project, "tests")
    assert (check.status, check.finding) == ("warning", "its last run collected no tests")


@pytest.mark.parametrize(
    ("runner", "settings"),
    [
        ("vitest", "export default {test: {include: ['unit/*.js']}}"),
        pytest.param(
            "jest", "export default {testMatch: ['**/unit/*.js']}", marks=pytest.mark.thorough
        ),
    ],
)
def test_a_runner_that_lists_no_file(project: Project, runner: str, settings: str) -> None:
    script = "vitest run" if runner == "vitest" else runner
    manifest = json.dumps({"scripts": {"test": script}, "devDependencies": {runner: "*"}})
    project.write({"package.json": manifest, f"{runner}.config.mjs": settings, "a.test.js": ""})
    (project.root / "node_modules").symlink_to(node_modules())
    [check] = found(project, "tests")
    assert (check.status, check.finding) == ("fault", f"{runner} lists no test file")
    project.write({"unit/a.js": "require('fs').writeFileSync('ran', '')"})
    before = project.tree()
    assert (found(project, "tests"), project.tree()) == ([], before)


def test_settings_that_nothing_reads(project: Project) -> None:
    project.write(
        {
            "mouse.toml": '[[suite]]\nrunner = "pytest"',
            "pyproject.toml": "[tool.mouse]\nretries = 0\n[tool.pytest.ini_options]\n",
            "pytest.ini": "",
            "setup.cfg": "[flake8]",
            "tests/pytest.ini": "",
            "tests/test_it.py": TEST,
            "vitest.config.ts": "",
            "examples/app/jest.config.js": "",
        }
    )
    assert [check.finding for check in found(project, "unused file")] == [
        "[tool.mouse] in pyproject.toml is not read, since there is a mouse.toml",
        "vitest.config.ts is not used by any suite",
        "tests/pytest.ini is not used by any suite",
        "pytest's settings in pyproject.toml are not read, since it reads pytest.ini",
    ]


def test_the_suggested_tables_keep_the_tests_and_add_the_checks(project: Project) -> None:
    scripts = {"fix": "eslint --fix .", "lint": "eslint src"}
    project.write(
        {
            "pyproject.toml": "[tool.mypy]\n[tool.ruff]\n",
            "test_it.py": TEST,
            "web é/package.json": json.dumps({"scripts": scripts}),
            "web é/eslint.config.js": "",
            "web é/tsconfig.json": "{}",
            "examples/go.mod": "",
        }
    )
    [check] = found(project, "checks")
    project.write({"mouse.toml": check.fix.partition("\n")[2]})

    commands = [each.finding.split("`")[1] for each in found(project, "command")]

    assert commands[:4] == ["python -m pytest", "mypy .", "ruff check", "npm run lint"]
    assert 'directory = "web é"\ncommand = "tsc --noEmit"' in check.fix
    assert found(project, "checks") == []
    project.write({"mouse.toml": '[[suite]]\ncommand = "ruff check"'})
    assert found(project, "checks")[0].finding == "every suite is a check, so no tests run"


def test_a_state_folder_on_a_network(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    assert [check.status for check in state.folder(tmp_path)] == ["ok"]
    monkeypatch.setattr(platforms, "mounts", lambda: {tmp_path.resolve(): "nfs4"})
    [check] = state.folder(tmp_path)
    assert check.status == "warning" and "nfs4" in check.finding
