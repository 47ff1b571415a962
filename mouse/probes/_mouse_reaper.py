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
    """Those of descendants that have left their runner's group, where /proc tells of them."""
    places = {}
    for name in posix.listdir("/proc") if groups and sys.platform == "linux" else ():
        try:
            with open(f"/proc/{int(name)}/stat", "rb") as stat:
                parent, group = stat.read().rpartition(b")")[2].split()[1:3]
            places[int(name)] = int(parent), int(group)
        except (OSError, ValueError):
            pass
    found = {pid for pid, (_, group) in places.items() if group in groups}
    while children := {pid for pid, (parent, _) in places.items() if parent in found} - found:
        found |= children
    return {places[pid][1] for pid in found}


if __name__ == "__main__":
    main()
