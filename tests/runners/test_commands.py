"""Which Python commands Mouse understands, what their tests see, and how they are run again."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from blackboard.location import state_dir
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Target
from mouse.model.suite import Suite
from mouse.project.interpreter import activated
from mouse.runners.protocol import Listener, RunnerContext
from mouse.runners.pytest.arguments import split_paths
from mouse.runners.pytest.runner import TOOL, PytestRunner
from mouse.runners.python.managers import managed_variables
from tests.harness import Project, counts
from tests.runners.environments import MIDDLE, NEWEST, OLDEST, program
from tests.runners.strict import run_strictly
from tests.runners.support import SHOP, configure, run_cold, use


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("""pytest -k "a or (b)" -m 'not $x'""", ["-k", "a or (b)", "-m", "not $x"]),
        ("A='1 2' .venv/bin/python3.12 -bb -W error -Xdev -m pytest -q", ["-q"]),
        ("uv run --frozen --group test -m pytest", []),
        ("pytest test_*.py 'test_*.py' --ignore-glob=*.x", ["test_a.py", "test_*.py", "--ignore-glob=*.x"]),
        ("pytest $FLAGS", None),
        ('pytest "$FLAGS"', None),
        ("pytest # fast", None),
        ("pytest a\npytest b", None),
        ("pytest tests/{a,b}", None),
        ("pytest 'open", None),
        ("pytest || true", None),
        ("python -I -m pytest", None),
        ("python -m pytest_watch", None),
        ("PATH=bin pytest", None),
        ("uv run --with numpy pytest", None),
        ("coverage run -m pytest", None),
    ],
)  # fmt: skip
def test_only_a_plain_command_is_recognised(
    tmp_path: Path, command: str, arguments: list[str] | None
) -> None:
    (tmp_path / "test_a.py").touch()
    parts = TOOL.parse(command)
    assert (parts and parts.arguments(tmp_path)) == arguments


def test_a_path_that_may_be_an_options_value_is_kept(tmp_path: Path) -> None:
    for name in "abcd":
        (tmp_path / name).mkdir()
    words = ["a", "--cov", "b", "-xq", "c", "--doctest-glob", "b", "--tb=no", "d::test"]
    assert split_paths(words, tmp_path)[1] == ["a", "c", "d::test"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pipenv run pytest", {"A": "file", "B": "file"}),
        ("uv run pytest", {"A": "shell"}),
        ("uv run --env-file=.env pytest", {"A": "shell", "B": "file"}),
        ("pdm run pytest", {"A": "shell", "B": "file", "C": "table"}),
    ],
)
def test_the_variables_that_a_manager_loads(tmp_path: Path, command: str, expected: dict) -> None:
    (tmp_path / ".env").write_text("A=file\nB=file\n")
    manifest = '[tool.pdm.scripts]\n_.env_file = ".env"\n_.env = {C = "table"}\n'
    (tmp_path / "pyproject.toml").write_text(manifest)
    assert managed_variables(TOOL.parse(command), tmp_path, {"A": "shell"}) == expected


def test_a_conda_environment_is_activated(tmp_path: Path) -> None:
    prefix = tmp_path / "envs/shop"
    (prefix / "conda-meta").mkdir(parents=True)
    (prefix / "conda-meta/state").write_text(json.dumps({"env_vars": {"A": "1"}}))

    variables = activated(prefix / "bin/python", {"PATH": "/bin"})

    own = {"CONDA_PREFIX": str(prefix), "CONDA_DEFAULT_ENV": "shop", "A": "1"}
    assert variables == {"PATH": f"{prefix}/bin:/bin", **own}
    assert activated(prefix / "bin/python", variables) == variables


def runner_for(project: Project, command: str | None = None) -> PytestRunner:
    state = state_dir(project.root)
    context = RunnerContext(
        root=project.root,
        suite=Suite(name="tests", runner="pytest", language="python", command=command),
        state=state,
        scratch=state,
        variables=project.environ,
        python=project.environ["MOUSE_PYTHON"],
        mask=str,
    )
    return PytestRunner(context)


def run_directly(project: Project, job: Job, command: str | None = None) -> RunResult:
    return run_strictly(runner_for(project, command).run(job, Listener()))


def paste(project: Project, command: str) -> str:
    return subprocess.run(
        command, shell=True, cwd=project.root, env=project.environ, capture_output=True, text=True
    ).stdout


def test_the_rerun_command_keeps_an_order_and_a_seed(project: Project) -> None:
    use(project, MIDDLE, "xdist.plugin", "pytest_randomly")
    tests = "seen = []\ndef test_victim(): assert not seen\ndef test_polluter(): seen.append(1)"
    project.write({"test_it.py": tests})
    configure(project, "addopts = -n 2")
    order = [Target.named(f"test_it.py::test_{name}") for name in ("polluter", "victim")]

    output = paste(project, runner_for(project).seeded_rerun_command(order, 77))

    assert "1 failed, 1 passed" in output
    assert "--randomly-seed=77" in output


def test_a_rerun_has_the_same_hash_seed_and_workers(project: Project) -> None:
    use(project, MIDDLE, "xdist.plugin")
    test = """
        import os

        def test_it():
            seen = [os.environ.get(name) for name in ("PYTEST_XDIST_WORKER", "PYTHONHASHSEED")]
            raise ValueError(*seen, hash("a"))
    """
    project.write({"test_it.py": test})
    configure(project, "addopts = -n 1")

    first = run_directly(project, Job())
    job = Job(tests=(first.outcomes[0].target,), hash_seed=first.hash_seed)
    again, alone = (run_directly(project, replace(job, serial=each)) for each in (False, True))
    fresh = run_directly(project, Job(serial=True))
    project.environ["PYTHONHASHSEED"] = "7"
    pinned = run_directly(project, replace(job, serial=True))

    said = [run.outcomes[0].error_info.message for run in (first, again, alone, fresh, pinned)]
    assert said[0] == said[1]
    assert "('gw0', None, " in said[0]
    assert said[2] == said[0].replace("'gw0'", "None") != said[3]
    assert (pinned.hash_seed, "'7'" in said[4]) == (None, True)


@pytest.mark.parametrize("environment", [OLDEST, NEWEST])
def test_what_a_test_looks_for_is_an_input(project: Project, environment: str) -> None:
    use(project, environment)
    test = """
        import inspect, os, pathlib, pickle, shutil, subprocess
        import pytest, shop

        HAS_FLAG = os.path.exists("flag")
        try:
            import optional
        except ImportError:
            pass

        @pytest.mark.parametrize("case", pathlib.Path("cases").glob("*"))
        def test_it(tmp_path, case):
            assert not (pathlib.Path("a/b.txt").is_file() or os.access("c", os.X_OK))
            subprocess.run("sh run.sh", shell=True)
            inspect.stack()
            assert pickle.loads(pickle.dumps(os.stat)) is os.stat
            shutil.copy2("run.sh", tmp_path)
    """
    project.write({"shop.py": "", "run.sh": "", "cases/a": "", "test_it.py": test})

    result = run_directly(project, Job())

    assert [outcome.passed for outcome in result.outcomes] == [1]
    sought = {"flag", "optional", "optional.py", "optional/__init__.py", "a/b.txt", "c", "run.sh"}
    assert result.observations.usage["test_it.py"].reads - {"test_it.py", "cases"} == sought
    assert result.observations.usage["test_it.py"].listed == {"cases"}
    assert not {"shop.py", "test_it.py"} & result.observations.usage[""].reads


def test_an_import_that_needs_the_current_folder_is_pointed_out(project: Project) -> None:
    project.write({"shop.py": SHOP["shop.py"], "tests/test_shop.py": SHOP["test_shop.py"]})
    [warning] = run_directly(project, Job()).warnings
    assert warning.startswith("Importing shop works only because")
    assert run_directly(project, Job(), "python -m pytest").warnings == []
    project.write({"conftest.py": ""})
    assert run_directly(project, Job()).warnings == []


def test_an_installed_module_keeps_the_bytecode_that_it_came_with(project: Project) -> None:
    module = project.root.parent / "site-packages/old.py"
    module.parent.mkdir()
    module.write_text('DIGITS = "\\d"')
    subprocess.run([sys.executable, "-m", "py_compile", module], check=True, env={})
    project.environ["PYTHONPATH"] = str(module.parent)
    project.write({"test_it.py": "import old\ndef test_it(): pass"})
    configure(project, "filterwarnings = error")
    assert counts(run_cold(project)) == (1, 0, 0)


def test_pytests_cache_does_not_answer_in_a_full_run(project: Project) -> None:
    test = "def test_it(cache):\n    assert not cache.get('a/b', 0)\n    cache.set('a/b', 1)"
    project.write({"test_it.py": test})
    assert [run_directly(project, Job()).exit_code for _ in range(2)] == [0, 0]


def test_the_rerun_command_keeps_the_commands_settings(project: Project) -> None:
    project.environ["MOUSE_PYTHON"] = program(MIDDLE)
    test = """
        import os, warnings

        def test_warns():
            if os.environ.get("A") and os.environ.get("B"):
                warnings.warn("old")

        def test_other(): pass
    """
    project.write(
        {
            "mouse.toml": '[[suite]]\ncommand = "A=1 pytest -c cfg/pytest.ini tests"\nenv.B = "2"',
            "cfg/pytest.ini": "[pytest]\nfilterwarnings = error",
            "tests/test_it.py": test,
        }
    )

    [failure] = run_cold(project)["failures"]

    assert " 1 failed in " in paste(project, failure["rerun_command"])
