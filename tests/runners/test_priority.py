import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from mouse.runners.process.priority import priorities

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0, reason="others may change priorities only now and then"
)


@pytest.fixture
def pid() -> Iterator[int]:
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as process:
        yield process.pid
        priorities.restore(process.pid)


def lowered_by(pid: int) -> int:
    return os.getpriority(os.PRIO_PROCESS, pid) - os.getpriority(os.PRIO_PROCESS, 0)


def test_a_run_gives_way_a_little_and_only_while_nobody_waits(pid, monkeypatch) -> None:
    monkeypatch.setattr(os, "getloadavg", lambda: (0.0, 0.0, 0.0))
    priorities.lower(pid)
    assert lowered_by(pid) == 3
    if (session := Path(f"/proc/{pid}/autogroup")).exists():
        assert int(session.read_text().split()[-1]) == os.getpriority(os.PRIO_PROCESS, pid)

    with priorities.awaited():
        assert not lowered_by(pid)
        priorities.lower(pid)
        assert not lowered_by(pid)


def test_a_run_keeps_its_priority_on_an_overloaded_machine(pid, monkeypatch) -> None:
    monkeypatch.setattr(os, "getloadavg", lambda: (10.0, 10.0, 10.0))
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    priorities.lower(pid)
    assert not lowered_by(pid)
