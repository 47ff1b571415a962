"""A sample of the set-ups benchmark."""

from pathlib import Path

import pytest

from benchmarks.setups import all_setups
from benchmarks.setups.comparison import compare
from benchmarks.setups.model import Setup

SETUPS = all_setups()


def test_names_are_unique() -> None:
    assert len({(setup.runner, setup.name) for setup in SETUPS}) == len(SETUPS)


@pytest.mark.end_to_end
@pytest.mark.parametrize(
    "setup",
    [setup for setup in SETUPS if setup.in_ci],
    ids=lambda setup: f"{setup.runner}: {setup.name}",
)
def test_mouse_agrees_with_the_projects_own_command(
    setup: Setup, tmp_path: Path, compiled_packages: Path, pytestconfig: pytest.Config
) -> None:
    """The command's own verdicts change only with a set-up or a tool, so --thorough checks those."""
    runs_own = pytestconfig.getoption("thorough")
    assert list(compare(setup, tmp_path, compiled_packages, runs_own=runs_own)) == []
