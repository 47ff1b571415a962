from collections.abc import Iterator
from pathlib import Path

import pytest

from blackboard import Blackboard, subscription


@pytest.fixture(autouse=True)
def private_state(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    # Deep enough that no socket's path fits in an address.
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ("state é " + "x" * 110)))


@pytest.fixture(autouse=True)
def no_recheck(monkeypatch: pytest.MonkeyPatch) -> None:
    """A lost wake-up must fail a test, not merely slow it."""
    monkeypatch.setattr(subscription, "RECHECK_INTERVAL_S", 3600)


@pytest.fixture
def project(tmp_path: Path) -> Path:
    folder = tmp_path / "my projèct"
    folder.mkdir()
    return folder


@pytest.fixture
def board(project: Path) -> Iterator[Blackboard]:
    with Blackboard.of(project) as opened:
        yield opened
