import socket
from pathlib import Path

import pytest

from blackboard import BlackboardError
from blackboard.location import find_project, resolve_project, socket_address, state_dir
from tests.board.support import python


@pytest.mark.parametrize(
    ("name", "content", "marks_a_project"),
    [
        ("mouse.toml", "", True),
        (".git", "gitdir: elsewhere", True),
        ("pyproject.toml", "[tool.mouse]", True),
        ("pyproject.toml", "\ufeff[tool.mouse]\r\nretries = 1\r\n", True),
        ("pyproject.toml", "[[tool.mouse.suite]]", True),
        ("pyproject.toml", "[tool.mouse]\nretries = = 1", True),
        ("pyproject.toml", "# [tool.mouse]\n[project]\nname = 'mouse'", False),
        ("pyproject.toml", "tool = 'mouse'", False),
        ("pyproject.toml", "[tool.mousetrap]\n= broken", False),
    ],
)
def test_nearest_marker_wins(project: Path, name: str, content: str, marks_a_project: bool) -> None:
    (project / ".git").mkdir()
    inner = project / "inner"
    (inner / "src").mkdir(parents=True)
    (inner / name).write_bytes(content.encode())
    assert find_project(inner / "src") == (inner if marks_a_project else project)


def test_named_folder_is_the_project_itself(project: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (project / ".git").mkdir()
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    assert resolve_project(".") == project / "src"
    assert resolve_project(None) == project
    with pytest.raises(BlackboardError, match="not a folder"):
        resolve_project("missing")


def test_state_is_private_and_one_per_real_path(project: Path, tmp_path: Path) -> None:
    (tmp_path / "link").symlink_to(project)
    state_dir(project).chmod(0o755)
    assert state_dir(project).stat().st_mode & 0o777 == 0o700
    assert state_dir(tmp_path / "link") == state_dir(project)
    assert state_dir(tmp_path / "other" / project.name) != state_dir(project)


def test_unusable_state_home_has_a_hint(project: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (project / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(project / "file"))
    with pytest.raises(BlackboardError, match="set XDG_STATE_HOME"):
        state_dir(project)


def test_socket_in_a_deep_folder(project: Path) -> None:
    path = state_dir(project) / "control.sock"
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        with socket_address(path) as address:
            server.bind(address)
        server.listen()
        with socket_address(path) as address:
            assert client.connect_ex(address) == 0
    assert path.is_socket()


def test_finding_a_project_imports_nothing_heavy() -> None:
    code = "import sys, blackboard.location, blackboard.errors; print(*sys.modules)"
    with python(code) as process:
        modules = set(process.communicate()[0].decode().split())
    assert "blackboard.location" in modules
    assert not modules & {"pydantic", "asyncio", "sqlite3", "tomllib"}
