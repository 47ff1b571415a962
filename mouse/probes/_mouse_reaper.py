"""Ends Mouse's process groups if Mouse dies.

Until then it reads `GROUP SIGNAL` lines. Signal 0 is for a group that needs no more watching.
"""

import _signal  # type: ignore[import-not-found]
import posix
import sys


def main() -> None:
    endings = {}
    for line in sys.stdin:
        group, ending = map(int, line.split())
        endings[group] = ending
        if not ending:
            del endings[group]
    killed = {group for group, ending in endings.items() if ending == _signal.SIGKILL}
    for group in endings.keys() | _groups_below(killed):
        try:  # noqa: SIM105 - every import is memory held for as long as Mouse runs
            posix.killpg(group, endings.get(group, _signal.SIGKILL))
        except OSError:
            pass


def _groups_below(groups: set[int]) -> set[int]:
    """Those of descendants that have left their runner's group."""
    if not groups:
        return set()
    # As in blackboard/platforms.py.
    has_proc = sys.platform == "linux" and not posix.environ.get(b"_MOUSE_PORTABLE")
    try:
        places = _from_proc() if has_proc else _from_ps()
    except (OSError, ValueError):
        return set()
    found = {pid for pid, (_, group) in places.items() if group in groups}
    while children := {pid for pid, (parent, _) in places.items() if parent in found} - found:
        found |= children
    return {places[pid][1] for pid in found}


def _from_proc() -> dict[int, tuple[int, int]]:
    """Each process's parent and group."""
    places = {}
    for name in posix.listdir("/proc"):
        try:
            with open(f"/proc/{int(name)}/stat", "rb") as stat:
                parent, group = stat.read().rpartition(b")")[2].split()[1:3]
            places[int(name)] = int(parent), int(group)
        except (OSError, ValueError):
            pass
    return places


def _from_ps() -> dict[int, tuple[int, int]]:
    import subprocess

    command = ["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="]
    rows = map(bytes.split, subprocess.run(command, stdout=subprocess.PIPE).stdout.splitlines())
    return {int(pid): (int(parent), int(group)) for pid, parent, group in rows}


if __name__ == "__main__":
    main()
