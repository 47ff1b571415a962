from collections.abc import Callable
from pathlib import Path

import pytest

from tests.harness import Project


@pytest.fixture
def make_project(make_project: Callable[..., Project], tmp_path: Path) -> Callable[..., Project]:
    """With a home of its own, and no way to the real user's service manager."""
    runtime = tmp_path / "runtime"
    runtime.mkdir()

    def make(name: str = "project") -> Project:
        project = make_project(name)
        project.environ |= {
            "HOME": str(tmp_path / "home"),
            "XDG_CONFIG_HOME": str(tmp_path / "config"),
            "XDG_RUNTIME_DIR": str(runtime),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={runtime}/bus",
        }
        return project

    return make
