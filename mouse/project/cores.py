"""How many tests this machine can run at once."""

import os


def available_cores() -> int:
    """Those that this process may use. macOS has no affinity."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
