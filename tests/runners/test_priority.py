import os
import subprocess
from pathlib import Path

import pytest

from mouse.runners.process.priority import priorities


def is_low(pid: int) -> bool:
    session = Path(f"/proc/{pid}/autogroup")
    if session.exists():
        return session.read_text().split()[-1] == "10"
    return os.getpriority(os.PRIO_PROCESS, pid) == 10


@pytest.mark.skipif(os.geteuid() != 0, reason="others may change priorities only now and then")
def test_a_run_gives_way_only_while_nobody_waits() -> None:
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as process:
        priorities.lower(process.pid)
        assert is_low(process.pid)

        with priorities.awaited():
            assert not is_low(process.pid)
            priorities.lower(process.pid)
            assert not is_low(process.pid)
