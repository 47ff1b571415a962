import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from blackboard.location import state_dir
from mouse.daemon.client import Client
from mouse.project.subprocesses import STRICT_LOOP
from tests import toolchains
from tests.harness import Project


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--thorough", action="store_true", help="also run the slow variants")
    parser.addoption("--fast", action="store_true", help="only quick tests that need just Python")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("fast"):
        os.environ[toolchains.FAST_VARIABLE] = "1"
    # A shell's `&` has SIGINT ignored, and every process that a test interrupts would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_unconfigure(config: pytest.Config) -> None:
    """Not in the terminal summary, which a long list of failures would follow."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    has_run = terminal and {"passed", "failed", "skipped"} & terminal.stats.keys()
    if has_run and not (config.getoption("fast") or hasattr(config, "workerinput")):
        terminal.write_line(toolchains.summary(terminal.stats.get("skipped", [])))


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    left_out = set() if config.getoption("thorough") else {"thorough"}
    if config.getoption("fast"):
        left_out.add("end_to_end")

    def is_wanted(item: pytest.Item) -> bool:
        return left_out.isdisjoint(mark.name for mark in item.iter_markers())

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


def pytest_itemcollected(item: pytest.Item) -> None:
    if "make_project" in getattr(item, "fixturenames", ()):
        item.add_marker("end_to_end")


@pytest.fixture(scope="session")
def compiled_packages(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Bytecode shared by all test projects: compiling pytest anew would be most of each test."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "bytecode"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def make_project(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, compiled_packages: Path
) -> Iterator[Callable[..., Project]]:
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("MOUSE_", "PYTEST_", "PYTHON", "HYPOTHESIS_")) and name != "CI"
    }
    environ = inherited | {
        "MOUSE_PYTHON": sys.executable,
        "MOUSE_FULL_INTERVAL": "0",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        # Or a project's pytest would spend minutes on removing an earlier session's folders.
        "PYTEST_DEBUG_TEMPROOT": str(compiled_packages.parent),
        STRICT_LOOP: "1",
    }
    projects: list[Project] = []

    def make(name: str = "project") -> Project:
        project = Project(tmp_path / name, environ)
        (state_dir(project.root) / "bytecode").symlink_to(compiled_packages)
        projects.append(project)
        return project

    yield make
    for project in projects:
        Client(project.root).stop()
        assert "Traceback" not in project.log()


@pytest.fixture
def project(make_project: Callable[..., Project]) -> Project:
    return make_project()
