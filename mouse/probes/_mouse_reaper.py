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
    for group in groups:
        try:  # noqa: SIM105 - every import is memory held for as long as Mouse runs
            posix.killpg(group, _signal.SIGKILL)
        except OSError:
            pass


if __name__ == "__main__":
    main()
