"""A verdict in a new worktree and in a fresh clone, from shared results, beside the whole suite."""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from benchmarks.checkouts import Checkouts, own_command, report_of
from benchmarks.commands import BenchmarkError, progress
from benchmarks.driver import MouseDriver
from benchmarks.edits import Overlay
from benchmarks.footprint import resident_mb
from benchmarks.mutations import harmless_edit
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import PROJECTS
from benchmarks.stats import table, timed
from benchmarks.workspace import Workspace

_AT_ONCE = 4


def main() -> None:
    parser = common_options("sharing", __doc__, projects=["networkx"])
    parser.add_argument("--samples", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--only",
        choices=("record", "time"),
        help="record, which needs no quiet machine; or take the times, with that recording",
    )
    options = parser.parse_args()
    workspace = Workspace(options.work)
    for project in map(PROJECTS.__getitem__, options.projects):
        with workspace.reserve(project, "sharing"):
            checkouts = Checkouts(workspace, workspace.copy(project, "shared"), "sharing")
            if options.only != "time":
                checkouts.record()
            if options.only != "record":
                _measure(checkouts, options.samples, random.Random(options.seed))


def _measure(checkouts: Checkouts, count: int, generator: random.Random) -> None:
    main = checkouts.main
    samples = {
        "a new worktree": [_passing(checkouts.worktree("worktree"), "wait") for _ in range(count)],
        "a clone with an edit": [
            _passing(_edited(checkouts.clone("clone"), generator), "run", "--since", "main")
            for _ in range(count)
        ],
    }
    own_s = timed(partial(own_command, main, main.environment()))
    rows = [(main.project.release, "median", "slowest", "of the suite", "times sooner")]
    for name, times_s in samples.items():
        median_s = statistics.median(times_s)
        times = f"{median_s:.1f} s", f"{max(times_s):.1f} s"
        rows.append((name, *times, f"{median_s / own_s:.1%}", f"{own_s / median_s:.1f}"))
    print(f"{table(rows)}\nthe whole suite: {own_s:.1f} s", flush=True)
    print(f"{_AT_ONCE} worktrees at once: {_at_once(checkouts, generator):.0f} MB in their daemons")


def _edited(mouse: MouseDriver, generator: random.Random) -> MouseDriver:
    root = mouse.copy.root
    edit = harmless_edit(root, mouse.copy.project.source_files(root), generator)
    Overlay(root).move_to(edit.contents)
    mouse.copy.git("checkout", "-q", "--detach")
    mouse.copy.git("commit", "-qam", edit.description)
    return mouse


def _passing(mouse: MouseDriver, *arguments: str, stops: bool = True) -> float:
    began = time.monotonic()
    report = report_of(mouse, *arguments)
    took_s = time.monotonic() - began
    if stops:
        mouse.mouse("stop", "--force")
    if report["status"] != "pass":
        raise BenchmarkError(f"{mouse.copy.root} does not pass: {report['status']}")
    summary = report["summary"]
    progress(
        f"{took_s:.1f} s, {summary['reused']} of {summary['total']} reused {report['warnings']}"
    )
    return took_s


def _at_once(checkouts: Checkouts, generator: random.Random) -> float:
    """Each has an edit of its own. The memory is taken as the last one passes."""
    drivers = [_edited(checkouts.worktree(f"worktree-{n}"), generator) for n in range(_AT_ONCE)]
    with ExitStack() as stack, ThreadPoolExecutor(_AT_ONCE) as pool:
        for mouse in drivers:
            stack.callback(mouse.mouse, "stop", "--force")
        list(pool.map(lambda mouse: _passing(mouse, "wait", stops=False), drivers))
        return sum(resident_mb(mouse.pid) for mouse in drivers)


if __name__ == "__main__":
    benchmark_main(main)
