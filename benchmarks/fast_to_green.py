"""A harmless edit to a settled pass, beside the project's own command and pytest-testmon."""

import json
import math
import random
import resource
import shutil
import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from benchmarks.commands import progress, run
from benchmarks.driver import MouseDriver
from benchmarks.edits import Contents, Edit, Overlay
from benchmarks.footprint import resident_mb
from benchmarks.mutations import harmless_edit
from benchmarks.options import benchmark_main, common_options
from benchmarks.peers import PEERS, PeerRunner
from benchmarks.projects import PROJECTS, Project
from benchmarks.reshapings import definition_edits
from benchmarks.scenarios import release_changes
from benchmarks.stats import spread, table, timed
from benchmarks.workspace import Workspace

Figures = dict[str, list[float]]

_RECORDED = "recorded.json"


def main() -> None:
    parser = common_options("fast_to_green", __doc__, projects=list(PROJECTS))
    parser.add_argument("--edits", type=int, default=20, metavar="N", help="of each kind")
    parser.add_argument("--no-testmon", action="store_true")
    parser.add_argument(
        "--only",
        choices=("record", "time"),
        help="record, which needs no quiet machine; or time the edits, with that recording",
    )
    options = parser.parse_args()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse("-".join(["green", *options.projects]))
    results = {}
    for project in map(PROJECTS.__getitem__, options.projects):
        with workspace.reserve(project):
            mouse = MouseDriver(commands, workspace.copy(project, "mouse"), keeps_state=True)
            peer = None if options.no_testmon else PeerRunner(workspace, project, PEERS["testmon"])
            figures: Figures = {}
            if options.only != "time":
                figures |= _record(mouse)
            if options.only != "record":
                figures |= _measure(workspace, mouse, peer, options.edits, options.seed)
        rows = [(name, *_cells(values)) for name, values in figures.items()]
        print(f"\n{table([(project.release, 'median', 'mean', 'p95'), *rows])}", flush=True)
        results[project.release] = figures
        if options.json:
            options.json.write_text(json.dumps(results, indent=1) + "\n")


def _record(mouse: MouseDriver) -> Figures:
    progress(f"{mouse.copy.project.name}: recording")
    mouse.mouse("stop")
    shutil.rmtree(mouse.state, ignore_errors=True)
    _, both_cpu_s = _costs(partial(mouse.mouse, "run", "--all", "--record"))
    times_ms = {test["test_id"]: test["duration_ms"] for test in _latest_tests(mouse)}
    (mouse.copy.folder / _RECORDED).write_text(json.dumps([both_cpu_s, times_ms]))
    return {"a run and its recording, CPU s": [both_cpu_s]}


def _measure(
    workspace: Workspace, mouse: MouseDriver, peer: PeerRunner | None, count: int, seed: int
) -> Figures:
    copy, project = mouse.copy, mouse.copy.project
    sources, generator = project.source_files(copy.root), random.Random(seed)
    edits = [harmless_edit(copy.root, sources, generator) for _ in range(count)]
    both_cpu_s, times_ms = json.loads((copy.folder / _RECORDED).read_text())
    progress(f"{project.name}: its own command")
    own = partial(run, copy.python, "-m", "pytest", "-q", directory=copy.root)
    own_s, own_cpu_s = _costs(partial(own, environment=copy.environment()))
    others = (edit.contents for edit in definition_edits(copy.root, sources, seed))
    figures = {
        "own command, s": [own_s],
        "recording / a plain run, CPU": [both_cpu_s / own_cpu_s - 1],
        "test time planned, other edits, %": _planned(mouse, islice(others, count)),
        "test time planned, release changes, %": _planned(
            mouse, islice(_release(workspace, project, seed), count)
        ),
    }
    with mouse:
        waits_s, shares = zip(*(_settle(mouse, edit, times_ms) for edit in edits), strict=True)
        figures["daemon, MB"] = [resident_mb(mouse.pid)]
    figures["test time executed, one function, %"] = list(shares)
    figures["to a settled pass, s"] = list(waits_s)
    figures["own command / Mouse"] = [own_s / wait_s for wait_s in waits_s]
    if peer:
        peers_s = [peer.measure(edit).verdict_s or math.nan for edit in edits]
        figures["testmon's verdict, s"] = peers_s
        figures["Mouse / testmon"] = [a / b for a, b in zip(waits_s, peers_s, strict=True)]
    return figures


def _costs(action: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of its processes' CPU."""
    before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return timed(action), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s


def _settle(mouse: MouseDriver, edit: Edit, times_ms: dict[str, float]) -> tuple[float, float]:
    with Overlay(mouse.copy.root) as overlay:
        took_s = timed(partial(overlay.move_to, edit.contents)) + timed(
            partial(mouse.mouse, "wait")
        )
        executed = (test["test_id"] for test in _latest_tests(mouse) if not test.get("reused"))
        share = 100 * sum(times_ms.get(test, 0) for test in executed) / sum(times_ms.values())
    mouse.settle()
    progress(f"{took_s:.1f} s, {share:.1f}%: {edit.description}")
    return took_s, share


def _latest_tests(mouse: MouseDriver) -> list[Any]:
    latest = max(mouse.state.glob("mouse/*/runs/*/tests.jsonl"), key=lambda f: f.stat().st_mtime)
    return list(map(json.loads, latest.read_text().splitlines()))


def _planned(mouse: MouseDriver, versions: Iterable[Contents]) -> list[float]:
    """By `mouse affected`, since most of these edits break something."""
    shares, total_ms = [], sum(each["summary"]["duration_ms"] for each in mouse.status()["suites"])
    for contents in versions:
        with Overlay(mouse.copy.root) as overlay:
            overlay.move_to(contents)
            suites = json.loads(mouse.mouse("affected", "--json"))["test_suites"]
        planned_ms = sum(suite["estimated_time_ms"] - suite["start_up_ms"] for suite in suites)
        shares.append(min(100, 100 * planned_ms / total_ms))
    return shares


def _release(workspace: Workspace, project: Project, seed: int) -> Iterator[Contents]:
    earlier = workspace.sdist(replace(project, version=project.previous_version))
    return release_changes(earlier, workspace.sdist(project), seed)


def _cells(values: list[float]) -> list[str]:
    found = spread(values)
    assert found
    return [f"{each:.2f}" for each in (found.median_s, statistics.mean(values), found.p95_s)]


if __name__ == "__main__":
    benchmark_main(main)
