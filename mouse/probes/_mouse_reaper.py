"""Kills Mouse's process groups if Mouse dies. Reads `+GROUP` and `-GROUP` lines until then."""

import _signal  # type: ignore[import-not-found]
import posix
import sys


def main() -> None:
    groups = set()
    for line in sys.stdin:
        if line.startswith("+"):
            groups.add(int(line[1:]))
        else:
            groups.discard(int(line[1:]))
    for group in groups | _groups_below(groups):
        try:  # noqa: SIM105 - every import is memory held for as long as Mouse runs
            posix.killpg(group, _signal.SIGKILL)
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
