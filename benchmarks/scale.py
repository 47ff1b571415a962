"""How Mouse grows with a project: generated ones of 1,000 and 10,000 modules, and two workers."""

import json
import random
import re
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.commands import BenchmarkError, progress
from benchmarks.driver import MouseDriver
from benchmarks.edits import Edit
from benchmarks.footprint import resident_mb
from benchmarks.generated import generate, module_path
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import PROJECTS, Project
from benchmarks.stats import spread, table, timed
from benchmarks.workspace import Copy, Workspace

_EDITS = 20
_SWITCHED_FILES = 5000


def main() -> None:
    parser = common_options("scale", __doc__, projects=None)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000], metavar="N")
    parser.add_argument(
        "--workers", action="store_true", help="also networkx on one worker and two"
    )
    parser.add_argument("--no-recording", action="store_true", help="select tests by imports")
    options = parser.parse_args()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse()
    results = {
        f"{size:,} modules": dict(
            _measure(workspace, commands, size, options.seed, records=not options.no_recording)
        )
        for size in options.sizes
    }
    if options.workers:
        results["networkx"] = dict(_workers(workspace, commands))
    for name, figures in results.items():
        print(f"\n{name}\n" + table([(what, f"{figure:g}") for what, figure in figures.items()]))
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")


def _measure(
    workspace: Workspace, commands: Path, size: int, seed: int, *, records: bool
) -> Iterator[tuple[str, float]]:
    project = Project(
        name="generated",
        version=str(size),
        previous_version="",
        package_directory="app",
        large=True,
    )
    copy = workspace.empty_copy(project)
    generate(copy.root, size, seed)
    copy.git("init", "-q")
    copy.git("add", "-A")
    copy.git("commit", "-qm", "generated")
    switched = _make_a_branch(copy, size)
    mouse = MouseDriver(commands, copy)
    if not records:
        mouse.environment["MOUSE_SELECTION"] = "imports"
    with mouse:
        yield "first scan, ms", _scan_ms(mouse)
        mouse.mouse("restart")
        mouse.settle()
        yield "scan on a restart, ms", _scan_ms(mouse)
        times_s = []
        for number in random.Random(seed).sample(range(size), _EDITS):
            path = module_path(number)
            content = (
                (copy.root / path).read_bytes().replace(b"return %d\n" % number, b"return -1\n")
            )
            edit = Edit(kind="body", description=path, contents={path: content})
            times_s.append(mouse.measure(edit).first_failure_s)
            mouse.settle()
        first_failure = spread(times_s)
        if not first_failure or None in times_s:
            raise BenchmarkError("Mouse missed a failure in the generated project")
        yield "save to first failure, median ms", round(first_failure.median_s * 1000, 1)
        yield "save to first failure, p95 ms", round(first_failure.p95_s * 1000, 1)
        yield "memory, MB", round(resident_mb(mouse.status()["daemon"]["pid"]))
        progress(f"switching {switched:,} files")
        after = mouse.events()[-1]["seq"]
        copy.git("checkout", "-q", "other")
        mouse.settle()
        events = mouse.events(after)
        results = [event["data"] for event in events if event["event_type"] == "TEST_RESULT"]
        yield "files in a branch switch", switched
        yield "its FILE_CHANGED events", sum(e["event_type"] == "FILE_CHANGED" for e in events)
        yield "its settled verdicts", sum(result["stage"] == "settled" for result in results)


def _make_a_branch(copy: Copy, size: int) -> int:
    switched = min(size, _SWITCHED_FILES)
    copy.git("checkout", "-qb", "other")
    for number in range(switched):
        with (copy.root / module_path(number)).open("a") as module:
            module.write("\nON_BRANCH = True\n")
    copy.git("commit", "-qam", "other")
    copy.git("checkout", "-q", "-")
    return switched


def _scan_ms(mouse: MouseDriver) -> float:
    """From opening the stores to a complete graph, as the daemon logs it."""
    return float(re.findall(r"indexed .*took_ms=(\d+)", mouse.log())[-1])


def _workers(workspace: Workspace, commands: Path) -> Iterator[tuple[str, float]]:
    project = PROJECTS["networkx"]
    with workspace.reserve(project):
        mouse = MouseDriver(commands, workspace.copy(project, "mouse"))
        shutil.rmtree(mouse.state, ignore_errors=True)
        mouse.mouse("run", "--all", "--filter=test_import", exit_codes=(0, 2))  # compiles bytecode
        seconds = {}
        for workers in (1, 2):  # the first run records the durations that balance the second
            progress(f"networkx: {workers} at a time")
            mouse.environment["MOUSE_WORKERS"] = str(workers)
            seconds[workers] = timed(partial(mouse.mouse, "run", "--all"))
            yield f"workers = {workers}, s", round(seconds[workers], 1)
        yield "ratio", round(seconds[1] / seconds[2], 2)


if __name__ == "__main__":
    benchmark_main(main)
