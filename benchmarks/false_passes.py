"""Many edits, each to a freshly recorded project: wherever `mouse run` passes, pytest must too."""

import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.commands import progress
from benchmarks.driver import MouseDriver
from benchmarks.edits import Overlay
from benchmarks.options import benchmark_main, common_options
from benchmarks.oracle import Oracle
from benchmarks.projects import PROJECTS
from benchmarks.scenarios import Scenario, made_up
from benchmarks.stats import table
from benchmarks.workspace import Workspace

_OUTCOMES = RED, WHOLE, NARROWED, FALSE_PASS = (
    "Mouse fails",
    "both pass, whole",
    "both pass, narrowed",
    "false passes",
)
_MOST_REPEATS = 200  # in a row, after which a project has no new edits


def main() -> None:
    parser = common_options("false_passes", __doc__, projects=list(PROJECTS))
    parser.add_argument("--edits", type=int, default=200, metavar="N", help="for each project")
    options = parser.parse_args()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse("-".join(["passes", *options.projects]))
    tallies: dict[str, Counter[str]] = {}
    for project in map(PROJECTS.__getitem__, options.projects):
        with workspace.reserve(project, "passes"):
            mouse = MouseDriver(commands, workspace.copy(project, "passes"))
            oracle = Oracle(workspace.copy(project, "passes-oracle"))
            scenarios = made_up(oracle.root, project.source_files(oracle.root), options.seed)
            recorded, tally = _record(mouse), tallies.setdefault(project.release, Counter())
            for scenario in islice(_distinct(scenarios), options.edits):
                shutil.rmtree(mouse.state)
                shutil.copytree(recorded, mouse.state, symlinks=True)
                tally[outcome := _check(mouse, oracle, scenario)] += 1
                progress(f"{tally.total()} {outcome}: {scenario.kind}: {scenario.description}")
    rows = [(name, *(str(tally[each]) for each in _OUTCOMES)) for name, tally in tallies.items()]
    print(table([("", *_OUTCOMES), *rows]))
    sys.exit(any(tally[FALSE_PASS] for tally in tallies.values()))


def _record(mouse: MouseDriver) -> Path:
    """Returns a copy of the state. A known failure would widen the next run, and hide a miss."""
    progress(f"{mouse.copy.project.name}: recording")
    recorded = mouse.state.with_name("recorded")
    for folder in (mouse.state, recorded):
        shutil.rmtree(folder, ignore_errors=True)
    mouse.mouse("run", "--all", "--record")
    return Path(shutil.copytree(mouse.state, recorded, symlinks=True))


def _distinct(scenarios: Iterator[Scenario]) -> Iterator[Scenario]:
    seen, repeats = {hash(frozenset())}, 0
    while repeats < _MOST_REPEATS:
        scenario = next(scenarios)
        key = hash(frozenset(scenario.contents.items()))
        repeats = repeats + 1 if key in seen else 0
        if not repeats:
            seen.add(key)
            yield scenario


def _check(mouse: MouseDriver, oracle: Oracle, scenario: Scenario) -> str:
    with Overlay(mouse.copy.root) as overlay:
        overlay.move_to(scenario.contents)
        summary = _summary_of_a_pass(mouse)
    if summary is None:
        return RED
    expected = oracle.verdict(scenario.contents)
    if expected is None or expected.failures:
        return FALSE_PASS
    is_whole = "reused" not in summary and f" {expected.counts[0]:,} passed" in summary
    return WHOLE if is_whole else NARROWED


def _summary_of_a_pass(mouse: MouseDriver) -> str | None:
    """The run is stopped at its first failure, which with no retries decides the verdict."""
    timeout_s = mouse.copy.project.hang_after_s * (10 if mouse.copy.project.large else 2)
    command = [*mouse.command("mouse"), "run", "--retries=0", f"--timeout={timeout_s}"]
    with subprocess.Popen(
        command, env=mouse.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout
        line = ""
        for line in process.stdout:
            if line.startswith("failed "):
                process.terminate()
                break
        process.communicate()
    return line if process.returncode == 0 else None


if __name__ == "__main__":
    benchmark_main(main)
