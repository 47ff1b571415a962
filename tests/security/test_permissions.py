"""Another local user can reach nothing of Mouse's, whatever the umask."""

import os
import pwd
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from blackboard import BlackboardError
from blackboard.location import state_dir, state_path
from mouse.doctor import state as doctor
from tests.harness import Project, eventually

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


@pytest.fixture
def home(monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """A folder that anybody may enter, unlike pytest's own, and a umask that hides nothing."""
    usual = os.umask(0)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        # Too deep for a socket's address, so that the way round that is used.
        monkeypatch.setenv("XDG_STATE_HOME", f"{folder}/{'deep' * 30}/state")
        yield Path(folder)
    os.umask(usual)


def mode_of(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def test_all_that_a_daemon_makes_is_private(home: Path) -> None:
    temporary, lines = home / "tmp", home / "events.jsonl"
    temporary.mkdir(0o755)
    places = {"TMPDIR": str(temporary), "XDG_CONFIG_HOME": str(home / "config")}
    project = Project(home / "project", {**os.environ, **places, "PATH": "/none"})
    project.write({"mouse.toml": f'bridges = ["{lines}"]\n[[suite]]\ncommand = "true"'})
    state = state_path(project.root)
    try:
        assert project.wait()["status"] == "pass"
        assert project.mouse("service", "install").exit_code == 0
        eventually(lines.exists)
        made = {*home.iterdir(), *temporary.iterdir(), state} - {temporary, project.root}
        assert {path: mode_of(path) for path in made if mode_of(path) & 0o077} == {}
        assert not any(mode_of(path) & 0o022 for path in (home / "config").rglob("*"))
        assert not any(mode_of(path) & 0o022 for path in state.parents if home in path.parents)
        assert (state / "daemon.sock").is_socket() and (state / "board/status.sock").is_socket()
        if os.geteuid() == 0:
            for folder in state.parents[:3]:
                folder.chmod(0o755)  # as if the user had made them
            paths = [project.root / "mouse.toml", lines, state, *state.rglob("*")]
            script = 'for p; do if [ -r "$p" ] || [ -w "$p" ]; then echo "$p"; fi; done'
            command = ["/bin/sh", "-c", script, "sh", *paths]
            seen = subprocess.check_output(command, user="nobody", cwd="/", text=True)
            assert seen.splitlines() == [str(paths[0])]
    finally:
        project.mouse("stop")


def test_loose_folders_are_tightened(home: Path) -> None:
    (state_path(home) / "board").mkdir(parents=True)
    state = state_dir(home)
    assert (mode_of(state), mode_of(state.parent)) == (0o700, 0o755)


@as_root
@pytest.mark.parametrize("theirs", ["..", ".", "bytecode/planted.pyc"])
def test_what_belongs_to_another_user_is_refused(home: Path, theirs: str) -> None:
    state = state_path(home)
    (state / "bytecode").mkdir(parents=True)
    (state / "bytecode/planted.pyc").touch()
    os.chown(state / theirs, pwd.getpwnam("nobody").pw_uid, -1)
    for _ in range(2):
        with pytest.raises(BlackboardError, match="belongs to another user"):
            state_dir(home)
    with pytest.raises(BlackboardError, match="belongs to another user"):
        list(doctor.folder(home))
