"""What a process costs, as Linux counts it."""

import os
from pathlib import Path


def processor_s(pid: int) -> float:
    """To the nanosecond, over all threads; clock ticks are too coarse for an idle process."""
    schedules = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(schedule.read_text().split()[0]) for schedule in schedules) / 1e9


def resident_mb(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6
