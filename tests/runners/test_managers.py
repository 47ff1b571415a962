"""Environments that the real managers make: Mouse finds them, activates them, and makes none."""

import json
import os
import shlex
import subprocess
import venv
from pathlib import Path

import pytest
from uv import find_uv_bin

from mouse.model.errors import MouseError
from mouse.project.installers import installer_for
from mouse.project.interpreter import activated_if_any, find_interpreter
from mouse.runners.python.guards import require_environment
from mouse.runners.python.managers import calls_a_script
from tests.harness import Project, counts
from tests.runners.environments import MANAGERS, MIDDLE, PIXI, POETRY, bare_python, program
from tests.runners.support import SHOP, run_cold

MANIFEST = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
PIXI_MANIFEST = """
    [workspace]
    channels = []
    platforms = ["linux-64", "linux-aarch64", "osx-arm64"]

    [activation.env]
    FROM_PIXI = "1"

    [environments]
    test = []
"""
FILES = {
    "uv": {"pyproject.toml": MANIFEST},
    "poetry": {"pyproject.toml": MANIFEST + "[tool.poetry]\npackage-mode = false\n"},
    "pipenv": {"Pipfile": ""},
    "pdm": {"pyproject.toml": MANIFEST, "pdm.lock": ""},
    "hatch": {"pyproject.toml": MANIFEST + "[tool.hatch.envs.test]\nskip-install = true\n"},
}
MAKES = {
    "uv": "uv sync --offline --python {}",
    "poetry": "poetry env use {}",
    "pipenv": "pipenv --python {}",
    "pdm": "pdm config venv.in_project false && pdm venv create {} && pdm use --venv 3.11",
    "hatch": "HATCH_PYTHON={} hatch env create test",
}
ADDS = {
    "uv": "uv add --dev",
    "poetry": "poetry add --group dev",
    "pipenv": "pipenv install --dev",
    "pdm": "pdm add --dev",
    "hatch": "-m pip install",
}


@pytest.fixture
def user(project: Project, tmp_path: Path) -> Project:
    """With a home of its own, the managers on PATH and no active environment."""
    inherited = ("MOUSE_PYTHON", "VIRTUAL_ENV", "CONDA", "MAMBA", "UV_", "WORKON", "XDG_")
    kept = {
        name: value for name, value in project.environ.items() if not name.startswith(inherited)
    }
    tools = tmp_path / "tools"
    tools.mkdir()
    programs = [program(MANAGERS, name) for name in ("hatch", "pdm", "pipenv")]
    for each in (*programs, program(POETRY, "poetry"), program(PIXI, "pixi"), find_uv_bin()):
        (tools / Path(each).name).symlink_to(each)
    system = tmp_path / "system/bin"
    system.mkdir(parents=True)
    (system / "python3").symlink_to(bare_python())
    project.environ = kept | {
        "HOME": str(tmp_path / "home"),
        "XDG_STATE_HOME": project.environ["XDG_STATE_HOME"],
        "PATH": f"{tools}:{system}:{os.defpath}",
        "PDM_CHECK_UPDATE": "false",
    }
    return project


def shell(project: Project, command: str) -> None:
    subprocess.run(command, shell=True, cwd=project.root, env=project.environ, check=True)


def add_python(prefix: Path, *, with_pytest: bool = False) -> Path:
    """What a download would bring, borrowed so that the test needs no network."""
    packages = prefix / "lib/python3.11/site-packages"
    for folder in (packages, prefix / "bin", prefix / "conda-meta"):
        folder.mkdir(parents=True, exist_ok=True)
    python = prefix / "bin/python"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(program(MIDDLE))} "$@"\n')
    python.chmod(0o755)
    if with_pytest:
        (packages / "pytest").mkdir()
    return python


def found(project: Project) -> Path:
    return find_interpreter(project.root, ".", None, project.environ)


def advice(project: Project) -> str:
    return installer_for(found(project), project.root, ".", None, project.environ).advice("x")


@pytest.mark.parametrize(
    "tool",
    ["uv", "hatch"]
    + [pytest.param(tool, marks=pytest.mark.thorough) for tool in ("pipenv", "poetry", "pdm")],
)
def test_an_environment_is_found_once_its_manager_has_made_it(
    user: Project, tmp_path: Path, tool: str
) -> None:
    user.write(FILES[tool])
    before = user.tree()
    assert found(user) == tmp_path / "system/bin/python3"
    assert user.tree() == before and not list(tmp_path.rglob("pyvenv.cfg"))

    shell(user, MAKES[tool].format(bare_python()))

    [made] = (file.parent for file in tmp_path.rglob("pyvenv.cfg"))
    assert found(user) == made / "bin/python"
    variables = activated_if_any(user.root, ".", None, user.environ)
    assert (variables["VIRTUAL_ENV"], os.get_exec_path(variables)[0]) == (str(made), f"{made}/bin")
    assert f"{ADDS[tool]} x`" in advice(user)


@pytest.mark.parametrize("tool", ["uv", "pdm", "pipenv", "pixi"])
def test_a_shell_command_may_not_make_an_environment(user: Project, tool: str) -> None:
    user.write(FILES.get(tool, {"pixi.toml": PIXI_MANIFEST}) | {"uv.lock": ""})
    with pytest.raises(MouseError, match=f"`{tool} run` does not exist") as caught:
        require_environment(user.root, f"A=1 {tool} run make check", user.environ)
    assert caught.value.hint.startswith(f"run `{tool} ")


def test_hatch_is_not_asked_if_it_would_install_or_give_a_copy(user: Project) -> None:
    hatch = Path(os.get_exec_path(user.environ)[0], "hatch")
    hatch.unlink()
    hatch.write_text('#!/bin/sh\necho "$4" >> asked\n')
    hatch.chmod(0o755)
    user.write({"hatch.toml": '[env]\nrequires = ["a-plug-in"]\n[envs.test]\n'})
    found(user)
    user.write({"hatch.toml": "[envs.test]\ndev-mode = false\n"})
    found(user)
    assert (user.root / "asked").read_text().split() == ["default", "hatch-test"]


def test_pixi_activates_the_environment_that_has_pytest(user: Project) -> None:
    test = """
        import os

        def test_it():
            assert os.environ["FROM_PIXI"] == os.environ["FROM_A_PACKAGE"] == "1"
            assert os.environ["CONDA_PREFIX"].endswith("envs/test")
    """
    user.write({"pixi.toml": PIXI_MANIFEST, "test_it.py": test})
    user.write({"mouse.toml": '[[suite]]\ncommand = "pixi run -e test pytest"'})
    assert "pixi install --environment test" in user.run("--all")["errors"][0]["message"]
    assert not (user.root / ".pixi").exists()
    shell(user, "pixi install --all")
    add_python(user.root / ".pixi/envs/default")
    python = add_python(user.root / ".pixi/envs/test", with_pytest=True)
    user.write({".pixi/envs/test/etc/conda/activate.d/a.sh": "export FROM_A_PACKAGE=1\n"})
    before = user.tree()

    assert counts(run_cold(user)) == (1, 0, 0)

    assert (found(user), user.tree()) == (python, before)
    assert advice(user).startswith("run `pixi install --environment test`, or `pixi add x`")


def test_conda_is_found_by_name_though_base_is_active(user: Project, tmp_path: Path) -> None:
    base = tmp_path / "conda"
    add_python(base)
    (base / "condabin").mkdir()
    user.environ["CONDA_PREFIX"] = str(base)
    (user.root / "environment.yml").write_bytes('\ufeffname: "shop" # ours\r\n'.encode())
    assert found(user) == base / "bin/python"
    assert "`conda env create --file environment.yml`" in advice(user)
    prefix = tmp_path / "else where/envs/shop"
    python = add_python(prefix)
    home = Project(tmp_path / "home", {})
    home.write({".conda/environments.txt": f"{base}\n{prefix}\n"})
    script = '[[ -d $CONDA_PREFIX ]] && export DATA="$CONDA_PREFIX/share"; echo hello\n'
    Project(prefix, {}).write({"etc/conda/activate.d/data.sh": script})

    variables = activated_if_any(user.root, ".", None, user.environ)

    assert found(user) == python
    added = dict(variables.items() - user.environ.items())
    assert added.pop("PATH").startswith(f"{prefix}/bin:")
    own = {"CONDA_PREFIX": str(prefix), "CONDA_DEFAULT_ENV": "shop", "DATA": f"{prefix}/share"}
    assert added == own
    assert f"`conda install --prefix '{prefix}' x`" in advice(user)


def test_a_hint_fits_an_environment_that_has_no_manager(user: Project, tmp_path: Path) -> None:
    marker = tmp_path / "system/lib/python3.11/EXTERNALLY-MANAGED"
    assert advice(user) == f"run `{tmp_path}/system/bin/python3 -m pip install x`"
    Project(marker.parent, {}).write({marker.name: ""})
    assert "-m venv .venv && .venv/bin/python -m pip install x`" in advice(user)
    venv.create(user.root / "env")
    assert advice(user) == f"run `uv pip install --python {user.root}/env/bin/python x`"
    user.environ["PATH"] = ""
    assert "-m ensurepip && " in advice(user)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("pdm run pytest", {"pyproject.toml": '[tool.pdm.scripts]\npytest = "pytest -W error"'}),
        ("pipenv run pytest", {"Pipfile": '[scripts]\npytest = "pytest -W error"'}),
        ("pixi run -e a pytest", {"pixi.toml": '[feature.a.tasks]\npytest = "pytest -W error"'}),
    ],
)
def test_a_script_named_pytest_is_not_pytest(tmp_path: Path, command: str, files: dict) -> None:
    assert not calls_a_script(tmp_path, command)
    Project(tmp_path, {}).write(files)
    assert calls_a_script(tmp_path, command)


def test_a_uv_project_that_also_has_tox(user: Project) -> None:
    lender = Path(program(MIDDLE)).parents[1] / "lib/python3.11/site-packages"
    user.write(SHOP | FILES["uv"] | {"tox.ini": "[testenv]\n", "test_more.py": "import absent"})
    user.write({"uv.lock": ""})
    user.environ["PYTHONPATH"] = str(lender)
    assert run_cold(user)["warnings"][0].startswith("No environment of uv was found")
    del user.environ["PYTHONPATH"]
    (user.root / "uv.lock").unlink()
    shell(user, MAKES["uv"].format(bare_python()))
    [error] = user.run("--all")["errors"]
    assert "`uv add --dev pytest`" in error["message"]
    user.write({".venv/lib/python3.11/site-packages/borrowed.pth": str(lender)})

    report = run_cold(user)

    assert "`uv add --dev absent`" in json.dumps(report["environment_issues"])
    [omitted] = report["not_checked"]
    assert (omitted["what"], omitted["why"]) == (
        "tox's environments in tox.ini",
        "the tests run only in .venv",
    )
    assert ".venv, and none of tox's in tox.ini" in user.mouse("doctor").out
