"""A harmless edit behind a barrel file to a settled pass, beside Vitest's and Jest's own selection."""

import argparse
import json
import math
import random
import shutil
import statistics
from collections.abc import Iterator
from functools import partial

from benchmarks.commands import BenchmarkError, clean_environment, progress, run
from benchmarks.driver import MouseDriver
from benchmarks.edits import Contents, Overlay
from benchmarks.node_projects import PACKAGES, generate
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import Project
from benchmarks.stats import table, timed
from benchmarks.workspace import Copy, Workspace

_RELATED = {"vitest": ("related", "--run"), "jest": ("--findRelatedTests",)}

Figures = dict[str, list[float]]


def main() -> None:
    options = _parse_options()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse("barrel")
    results = {}
    for runner in options.runners:
        project = Project(name="barrel", version=runner, previous_version="", package_directory=".")
        with workspace.reserve(project):
            folder = workspace.folder / project.release
            ours, theirs = (Copy(project, folder / tool) for tool in ("mouse", runner))
            for copy in (ours, theirs):
                generate(copy.root, runner, options.seed, has_a_barrel=True)
            mouse = MouseDriver(commands, ours, keeps_state=True)
            del mouse.environment["MOUSE_PYTHON"]
            mouse.mouse("stop")
            shutil.rmtree(mouse.state, ignore_errors=True)
            mouse.mouse("run", "--all", "--record")
            with mouse:
                results[runner] = _measure(mouse, theirs, options)
        rows = [(name, *_cells(values)) for name, values in results[runner].items()]
        print(f"\n{table([(runner, 'median', 'mean', 'p95'), *rows])}", flush=True)
        if options.json:
            options.json.write_text(json.dumps(results, indent=1) + "\n")


def _measure(mouse: MouseDriver, peer: Copy, options: argparse.Namespace) -> Figures:
    """One tool at a time has the edit. The first is not counted, since it fills Jest's cache."""
    samples = []
    for description, contents in _edits(peer, options.edits + 1, options.seed):
        theirs_s, (ours_s, share) = _related(peer, contents), _settle(mouse, contents)
        progress(f"{description}: Mouse {ours_s:.1f} s, {share:.0f}%; the peer {theirs_s:.1f} s")
        samples.append((theirs_s, ours_s, theirs_s / ours_s, share))
    name = f"{peer.project.version} {_RELATED[peer.project.version][0]}"
    names = f"{name}, s", "Mouse, to a settled pass, s", f"{name} / Mouse", "tests executed, %"
    return dict(zip(names, map(list, zip(*samples[1:], strict=True)), strict=True))


def _edits(copy: Copy, count: int, seed: int) -> Iterator[tuple[str, Contents]]:
    """Any function may be drawn, also one that many test files call."""
    generator = random.Random(seed)
    returns = [
        (file, number)
        for file in sorted(copy.root.glob("src/*/*"))
        for number, line in enumerate(file.read_text().splitlines())
        if line.lstrip().startswith("return ")
    ]
    for serial in range(count):
        file, number = generator.choice(returns)
        lines, path = file.read_text().splitlines(), str(file.relative_to(copy.root))
        lines.insert(number, f"  void {serial};")  # so that no content comes twice
        yield f"{path}:{number + 1}", {path: "\n".join([*lines, ""]).encode()}


def _related(copy: Copy, contents: Contents) -> float:
    runner = copy.project.version
    command = (f"node_modules/.bin/{runner}", *_RELATED[runner], *contents)
    with Overlay(copy.root) as overlay:
        overlay.move_to(contents)
        return timed(partial(run, *command, directory=copy.root, environment=clean_environment()))


def _settle(mouse: MouseDriver, contents: Contents) -> tuple[float, float]:
    """Seconds from the save, and the share of the tests that were executed."""
    with Overlay(mouse.copy.root) as overlay:
        took_s = timed(partial(overlay.move_to, contents)) + timed(partial(mouse.mouse, "wait"))
        result = mouse.last_result()
        summary = mouse.wait()["summary"]
        if result["stage"] != "settled" or not result["passed"]:
            raise BenchmarkError(f"Mouse passed {list(contents)} without a settled run")
    mouse.settle()
    return took_s, 100 * (1 - summary["reused"] / summary["passed"])


def _cells(values: list[float]) -> list[str]:
    p95 = sorted(values)[math.ceil(len(values) * 0.95) - 1]
    return [f"{each:.2f}" for each in (statistics.median(values), statistics.mean(values), p95)]


def _parse_options() -> argparse.Namespace:
    parser = common_options("barrel", __doc__, projects=None)
    option = parser.add_argument
    option("--runners", nargs="+", choices=PACKAGES, default=list(PACKAGES), help="default: both")
    option("--edits", type=int, default=20, metavar="N", help="for each runner (default: 20)")
    options = parser.parse_args()
    if options.edits < 1:
        parser.error("--edits must be at least 1")
    return options


if __name__ == "__main__":
    benchmark_main(main)
