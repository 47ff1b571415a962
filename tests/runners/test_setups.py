"""Projects as people really set them up."""

import subprocess
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.harness import Project, counts
from tests.runners.environments import MIDDLE, NEWEST, POETRY, program
from tests.runners.support import (
    SHOP,
    configure,
    failures,
    plain_counts,
    run_cold,
    use,
)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_failure_that_the_projects_retry_hides_is_said(project: Project, workers: int) -> None:
    use(project, NEWEST, "xdist.plugin", "pytest_rerunfailures")
    project.write(
        {
            "test_retry.py": """
                import pytest
                calls, teardowns = [], []

                @pytest.fixture
                def resource():
                    assert len(calls) == len(teardowns)
                    yield
                    teardowns.append(1)

                def test_second_time(resource):
                    calls.append(1)
                    assert len(calls) == 2

                def test_never(): assert 0
            """
        }
    )
    configure(project, f"addopts = --reruns 1 -n {workers}")
    report = run_cold(project)
    assert counts(report) == plain_counts(project) == (1, 1, 0)
    assert [flaky["test_name"] for flaky in report["flaky_candidates"]] == ["test_second_time"]


def test_a_shuffled_suite_runs_each_test_once_across_a_crash(project: Project) -> None:
    use(project, NEWEST, "pytest_randomly")
    project.write(
        {
            "test_many.py": """
                import os, pytest

                @pytest.mark.parametrize("number", range(20))
                def test_number(number):
                    if number == 7:
                        os._exit(1)
            """
        }
    )
    report = project.run("--all")
    assert (counts(report), failures(report).keys()) == ((19, 1, 0), {"test_number[7]"})
    assert report["failures"][0]["classification"] == "real_failure"


@pytest.mark.parametrize("tool", ["uv", pytest.param("poetry", marks=pytest.mark.thorough)])
def test_a_managed_environment_is_found(project: Project, tmp_path: Path, tool: str) -> None:
    """It borrows its pytest, so that the test needs no network."""
    python, poetry = program(MIDDLE), program(POETRY, "poetry")
    for name in ("MOUSE_PYTHON", "VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"):
        project.environ.pop(name, None)
    project.environ["POETRY_VIRTUALENVS_PATH"] = str(tmp_path / "environments")
    project.environ["PATH"] = f"{Path(poetry).parent}:{project.environ['PATH']}"
    manifest = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
    project.write(SHOP | {"pyproject.toml": manifest})
    project.write({"mouse.toml": f'[[suite]]\ncommand = "{tool} run pytest -q"'})
    commands = {
        "uv": [[find_uv_bin(), "sync", "--offline", "--python", python]],
        "poetry": [[poetry, "env", "use", python], [poetry, "lock"]],
    }
    for command in commands[tool]:
        subprocess.run(command, cwd=project.root, env=project.environ, check=True)
    [packages] = tmp_path.glob("*/*/lib/python3.11/site-packages")
    lender = Path(python).parents[1] / "lib/python3.11/site-packages"
    (packages / "borrowed.pth").write_text(str(lender))
    report = run_cold(project)
    assert counts(report) == (2, 0, 0)
    assert report["suites"][0]["test_command"].startswith(str(packages.parents[2]))
