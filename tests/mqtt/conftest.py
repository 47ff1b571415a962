import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from benchmarks.broker import MOSQUITTO, Mosquitto
from tests.harness import need


@pytest.fixture(autouse=True)
def _private(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in [name for name in os.environ if name.startswith("BLACKBOARD_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def needs_mosquitto() -> None:
    need(MOSQUITTO and shutil.which("mosquitto_pub"), "Mosquitto with its clients")


@pytest.fixture
def broker(tmp_path: Path, needs_mosquitto: None) -> Iterator[Mosquitto]:
    with Mosquitto(tmp_path / "broker") as started:
        yield started
