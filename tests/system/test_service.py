"""`mouse service`: systemd's own parser reads the units, and a script stands in for a manager."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from mouse.service.unit import unit_text
from tests.harness import Project, need

TEMPLATE = Path(__file__).parents[2] / "systemd/mouse@.service"
AWKWARD = """caf\u00e9 %h 100% $HOME ${X} "a" 'b' [c] ;\\n"""
SECRET = "hunter2"
AWKWARD_VALUE = "a \"$x\" `y` \\ 'z'\n#second line\\"


def units_of(project: Project) -> list[Path]:
    return sorted(Path(project.environ["XDG_CONFIG_HOME"]).glob("systemd/user/*.service"))


def as_systemd_reads(unit: Path | str, project: Project) -> dict[str, str]:
    need(shutil.which("systemd-analyze"), "systemd")
    answer = subprocess.run(
        ["systemd-analyze", "--user", "--recursive-errors=no", "--man=no", "verify", unit],
        env=project.environ | {"SYSTEMD_LOG_LEVEL": "debug"},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert answer.returncode == 0, answer.stderr
    return dict(re.findall(r"^\s+([\w ]+): (.*)$", answer.stdout, re.MULTILINE))


def words_of(command_line: str) -> list[str]:
    """Of systemd's dump, which quotes for a shell, and writes other bytes than ASCII in octal."""
    script = f"printf '%s\\0' {command_line}"
    printed = subprocess.check_output(["sh", "-c", script])
    return os.fsdecode(printed).split("\0")[:-1]


def test_units_hold_awkward_paths_and_no_secret(
    make_project: Callable[..., Project], tmp_path: Path
) -> None:
    one, other = make_project(f"one/{AWKWARD}"), make_project(f"other/{AWKWARD}")
    state = tmp_path / "st\u00e4te 5% [x]"
    one.environ |= {"XDG_STATE_HOME": str(state), "API_TOKEN": SECRET, "NOTIFY_SOCKET": "/none"}
    one.environ |= {"MOTTO": AWKWARD_VALUE, "DATABASE": "pg://ada:hunter2@db", "USE_AUTH": "true"}
    one.environ |= {"BASH_FUNC_f%%": "() { :; }", "NOT_TEXT": "\udcff", "SHLVL": "3"}

    installed = one.mouse("service", "install")
    assert installed.exit_code == 0
    assert "no systemd user manager answers" in installed.err
    assert "API_TOKEN" in installed.out and "DATABASE" in installed.out
    assert ".env.test" in installed.out and "hunter2" not in installed.out
    [unit] = units_of(one)
    assert "hunter2" not in unit.read_text()
    assert (unit.parent / "default.target.wants" / unit.name).resolve() == unit

    read = as_systemd_reads(unit, one)
    assert words_of(read["Command Line"]) == one.command("watch")
    assert read["Description"] == f"Mouse watching {one.root}"
    assert (read["Type"], read["Restart"], read["KillMode"]) == ("notify", "on-failure", "mixed")
    [kept] = state.glob(os.path.relpath(read["EnvironmentFile"], state.parent).partition("/")[2])
    assert read["EnvironmentFile"].startswith(f"{tmp_path}/st\u00e4te 5% [[]x]/")
    assert kept.stat().st_mode & 0o777 == 0o600
    # Between double quotes, systemd's rules are a shell's.
    dump = "import json, os; print(json.dumps(dict(os.environ)))"
    script = ["/bin/sh", "-ac", '. "$0"; "$1" -Sc "$2"', kept, sys.executable, dump]
    variables = json.loads(subprocess.check_output(script, env={}))
    for name in ("MOTTO", "USE_AUTH", "PATH", "MOUSE_PYTHON", "XDG_STATE_HOME"):
        assert variables[name] == one.environ[name]
    assert "hunter2" not in kept.read_text()
    assert not {"NOTIFY_SOCKET", "NOT_TEXT"} & variables.keys()

    one.environ["SHLVL"] = "4"
    assert one.mouse("service", "install").out.startswith("Already installed")
    other.mouse("service", "install")
    assert len(units_of(one)) == 2
    assert one.mouse("service", "uninstall").out == f"Removed {unit.name}.\n"
    assert one.mouse("service", "uninstall") == (0, "No service is installed.\n", "")
    [left] = units_of(one)
    assert [link.name for link in left.parent.glob("*.wants/*")] == [left.name] != [unit.name]
    assert not kept.exists()


def test_the_template_and_an_awkward_interpreter(project: Project, tmp_path: Path) -> None:
    by_hand = tmp_path / "mouse@srv-my\\x20cart.service"
    shutil.copy(TEMPLATE, by_hand)
    command_line = as_systemd_reads(by_hand, project)["Command Line"]
    assert words_of(command_line) == ["/usr/bin/env", "mouse", "-C", "/srv/my cart", "watch"]

    for name, prefix in (("my $v %h \u00e9", []), ("O'Brien", ["/usr/bin/env"])):
        python = tmp_path / name
        python.symlink_to(sys.executable)
        unit = tmp_path / "mouse@x.service"
        unit.write_text(unit_text(Path("/a\nb\udcff"), str(python), tmp_path / "env", unset=["X"]))
        words = words_of(as_systemd_reads(unit, project)["Command Line"])
        assert words[: len(prefix) + 1] == [*prefix, str(python)]
        assert words[-1] == "watch"


def test_what_the_manager_is_told(project: Project, tmp_path: Path) -> None:
    told, refusal = tmp_path / "told", tmp_path / "refuse"
    systemctl = tmp_path / "bin/systemctl"
    systemctl.parent.mkdir()
    systemctl.write_text(
        f'#!/bin/sh\necho "$2" >> "{told}"\n'
        f'case $2 in *start) [ ! -e "{refusal}" ] || {{ echo "Job failed" >&2; exit 1; }}; esac\n'
    )
    systemctl.chmod(0o755)
    project.environ["PATH"] = str(systemctl.parent)

    def orders(command: str) -> list[str]:
        told.write_text("")
        assert project.mouse("service", command).exit_code == 0
        return [
            verb for verb in told.read_text().split() if verb not in ("is-active", "reset-failed")
        ]

    assert orders("install") == ["daemon-reload", "restart"]
    assert orders("install") == ["daemon-reload", "start"]
    project.environ["DATABASE"] = "another"
    assert orders("install") == ["daemon-reload", "restart"]
    refusal.touch()
    refused = project.mouse("service", "install")
    assert refused.exit_code == 2 and "Job failed" in refused.err and "journalctl" in refused.err
    assert orders("uninstall") == ["daemon-reload", "stop", "daemon-reload"]

    project.write({"mouse.toml": "retrys = 1"})
    assert project.mouse("service", "install").exit_code == 2
    assert not units_of(project)
