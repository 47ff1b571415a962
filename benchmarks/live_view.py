"""Time from a breaking save to the first failure, with the live view on and off, in one run."""

import argparse
import json
import os
import pty
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from benchmarks.breaking import breaking_edits
from benchmarks.commands import BenchmarkError, progress
from benchmarks.comparison import MOUSE
from benchmarks.driver import MouseDriver
from benchmarks.edits import Edit
from benchmarks.mutations import body_edits
from benchmarks.options import benchmark_main, common_options
from benchmarks.peers import PEERS, PeerRunner
from benchmarks.projects import PROJECTS
from benchmarks.stats import spread, table
from benchmarks.workspace import Workspace

OFF, ON, SHOWN = "view off", "view on", "red on the screen"
_ORDER = (OFF, ON, ON, OFF)  # so that a drift in the machine's speed favours neither
_PATIENCE_S = 60


class Screen:
    """The other side of the view's terminal: what was written there, and when."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._writes: list[tuple[float, bytes]] = []
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def shown_at(self, word: bytes, *, after: float) -> float:
        while time.monotonic() < after + _PATIENCE_S:
            for at, written in list(self._writes):
                if at > after and word in written:
                    return at
            time.sleep(0.01)
        raise BenchmarkError(f"the view never showed {word.decode()}")

    def _read(self) -> None:
        with suppress(OSError):  # which is how the end comes
            while written := os.read(self._descriptor, 1 << 16):
                self._writes.append((time.monotonic(), written))


@contextmanager
def viewing(mouse: MouseDriver) -> Iterator[Screen]:
    ours, theirs = pty.openpty()
    began = time.monotonic()
    view = subprocess.Popen(
        [mouse.python.with_name("mouse"), "-C", mouse.copy.root, "watch"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=mouse.environment | {"TERM": "xterm-256color"},
    )
    os.close(theirs)
    screen = Screen(ours)
    try:
        screen.shown_at(b" PASS ", after=began)
        yield screen
    finally:
        view.terminate()
        view.wait()
        screen.reader.join()
        os.close(ours)


def main() -> None:
    options = _parse_options()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse()
    results = {}
    for project in map(PROJECTS.__getitem__, options.projects):
        with workspace.reserve(project):
            plain = PeerRunner(workspace, project, PEERS["pytest"])
            root = plain.copy.root
            candidates = body_edits(root, project.source_files(root), options.seed)
            edits = breaking_edits(candidates, options.edits, plain)
            with MouseDriver(commands, workspace.copy(project, MOUSE)) as mouse:
                results[project.release] = times_s = _measure(mouse, edits, options.rounds)
        print(f"\n{project.release}: {len(edits)} edits, seed {options.seed}\n{_table(times_s)}")
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n")


def _measure(mouse: MouseDriver, edits: list[Edit], rounds: int) -> dict[str, list[float]]:
    times_s: dict[str, list[float]] = defaultdict(list)
    for edit in edits:  # an edit's first time is unlike the rest: Mouse learns what it breaks
        mouse.measure(edit)
        mouse.settle()
    for mode in _ORDER * rounds:
        progress(mode)
        with viewing(mouse) if mode == ON else nullcontext() as screen:
            for edit in edits:
                mouse.subscriber.discard_backlog()
                began = time.monotonic()
                if (failure_s := mouse.measure(edit).first_failure_s) is not None:
                    times_s[mode].append(failure_s)
                    if screen:
                        times_s[SHOWN].append(screen.shown_at(b" FAIL ", after=began) - began)
                mouse.settle()
    return times_s


def _table(times_s: dict[str, list[float]]) -> str:
    rows = [("", "saves", "median", "p95", "against off")]
    off = spread(times_s[OFF])
    for name in (OFF, ON, SHOWN):
        if not (off and (each := spread(times_s[name]))):
            raise BenchmarkError("no edit brought a failure")
        figures = (f"{time_s * 1000:.1f} ms" for time_s in (each.median_s, each.p95_s))
        median, p95 = figures
        change = f"{each.median_s / off.median_s - 1:+.1%}"
        rows.append((name, str(len(times_s[name])), median, p95, change))
    return table(rows)


def _parse_options() -> argparse.Namespace:
    parser = common_options("live_view", __doc__, projects=["marshmallow"])
    option = parser.add_argument
    option("--edits", type=int, default=4, metavar="N", help="for each project (default: 4)")
    option("--rounds", type=int, default=3, metavar="N", help="of off, on, on, off (default: 3)")
    options = parser.parse_args()
    if min(options.edits, options.rounds) < 1:
        parser.error("--edits and --rounds must be at least 1")
    return options


if __name__ == "__main__":
    benchmark_main(main)
