"""What each tuning trick is worth: Mouse beside a copy of itself with that one trick taken out."""

import argparse
import compileall
import json
import random
import shutil
import statistics
import sysconfig
import venv
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from itertools import cycle
from pathlib import Path
from typing import Any, get_args

from benchmarks import generated, node_projects
from benchmarks.commands import BenchmarkError, progress
from benchmarks.driver import MouseDriver
from benchmarks.edits import Edit
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import Project
from benchmarks.stats import Sample, table, timed
from benchmarks.tuning_tricks import TRICKS, Runner, Scenario
from benchmarks.workspace import CHECKOUT, Copy, Workspace

_UNCHANGED = "unchanged"
_ROUNDS = {"body": 4, "module": 3, "busy": 2, "table": 3, "first": 2, "command": 4}
_EDITED_AREA = "shipping"  # of the Node projects: no other imports it, so settled runs are short
_FIGURES = ("first_failure_s", "verdict_s")
_SPECIAL = {  # for the scenario that each is named after
    "app/busy.py": "def one():\n    return 1\n\n\ndef total(count):\n"
    "    return sum(one() for _ in range(2000)) + count\n",
    "tests/test_busy.py": "import pytest\nfrom app.busy import total\n\n\n"
    "@pytest.mark.parametrize('count', range(300))\n"
    "def test_total(count):\n    assert total(count) == 2000 + count\n",
    "app/table.py": "def first():\n    return 0\n",
    "tests/test_table.py": "import pytest\nfrom app.table import first\n\n\n"
    "def test_first():\n    assert first() == 0\n\n\n"
    "@pytest.mark.parametrize('row', range(3000))\ndef test_row(row):\n    assert row >= 0\n",
}

Pairs = list[tuple[Sample, Sample]]  # with the trick and without it, from one round


def main() -> None:
    options = _parse_options()
    workspace = Workspace(options.work)
    results: dict[str, Pairs] = {}
    for runner in get_args(Runner):
        if names := [name for name in options.only if TRICKS[name].runner == runner]:
            results |= _benchmark(workspace, runner, names, options)
    print("\nMedians in ms with each trick. A ratio is without it over with it: above 1 is a gain.")
    head = ("trick", "scenario", "first failure", "ratio", "range", "verdict", "ratio", "range")
    print(table([head, *(_row(name, pairs) for name, pairs in results.items())]))
    if options.json:
        samples = {
            name: [{"with": asdict(kept), "without": asdict(removed)} for kept, removed in pairs]
            for name, pairs in results.items()
        }
        options.json.write_text(json.dumps(samples, indent=1) + "\n")


def _benchmark(
    workspace: Workspace, runner: Runner, names: list[str], options: argparse.Namespace
) -> dict[str, Pairs]:
    project = Project(name="tuning", version=runner, previous_version="", package_directory=".")
    results: dict[str, Pairs] = {name: [] for name in names}
    with workspace.reserve(project):
        source = _generate(workspace, project, options)
        for scenario in dict.fromkeys(TRICKS[name].scenario for name in names):
            variants = [_UNCHANGED, *(name for name in names if TRICKS[name].scenario == scenario)]
            with ExitStack() as daemons:
                drivers = {name: _driver(source, name) for name in variants}
                for driver in drivers.values():
                    if scenario not in ("first", "command"):
                        daemons.enter_context(driver)
                for samples in _rounds(drivers, scenario, options):
                    for name in variants[1:]:
                        results[name].append((samples[_UNCHANGED], samples[name]))
    return results


def _rounds(
    drivers: dict[str, MouseDriver], scenario: Scenario, options: argparse.Namespace
) -> Iterator[dict[str, Sample]]:
    """Each variant gets the same edit, one at a time, in an order that changes."""
    generator, copy = random.Random(options.seed), drivers[_UNCHANGED].copy
    edits = _edits(copy, scenario, options)
    rounds = options.rounds or _ROUNDS[scenario]
    # A first edit fills caches that later ones find full, as in a working day.
    for number in range(scenario == "first", rounds + 1):
        progress(f"{copy.project.version}, {scenario}: round {number} of {rounds}")
        edit, order = next(edits), generator.sample(list(drivers), len(drivers))
        samples = {name: _sample(drivers[name], scenario, edit) for name in order}
        if number:
            yield samples


def _sample(mouse: MouseDriver, scenario: Scenario, edit: Edit) -> Sample:
    if scenario == "command":
        took_s = timed(lambda: mouse.mouse("run", "--all", "--filter=test_1"))
        return Sample(first_failure_s=None, verdict_s=took_s, tests_run=0)
    if scenario == "first":
        with mouse:
            sample = mouse.measure(edit)
    else:
        sample = mouse.measure(edit)
        mouse.settle()
    if sample.failure_stage != "likely":
        raise BenchmarkError(f"no likely run of {mouse.copy.root} failed for {edit.description}")
    return sample


def _edits(copy: Copy, scenario: Scenario, options: argparse.Namespace) -> Iterator[Edit]:
    if copy.project.version != "pytest":
        files = copy.git("ls-files", f"src/{_EDITED_AREA}").split()
        return cycle(node_projects.candidate_edits(copy.root, files, options.seed))
    numbers = random.Random(options.seed).choices(range(options.modules), k=100)
    return cycle([_python_edit(copy.root, scenario, number) for number in numbers])


def _python_edit(root: Path, scenario: Scenario, number: int) -> Edit:
    path, old, new = generated.module_path(number), f"return {number}\n", "return -1\n"
    if scenario == "busy":
        path, old, new = "app/busy.py", "+ count\n", f"+ count + (count == {number % 300})\n"
    elif scenario == "table":
        path, old, new = "app/table.py", "def first():", f"def first(a{number}):"
    elif scenario == "module":  # in the first package, which all the others import
        path, old = generated.module_path(number % 50), f"return {number % 50}\n"
        new = "return WRONG\n\n\nWRONG = -1\n"
    content = (root / path).read_text().replace(old, new).encode()
    return Edit(kind=scenario, description=path, contents={path: content})


def _generate(workspace: Workspace, project: Project, options: argparse.Namespace) -> Copy:
    if project.version != "pytest":
        source = Copy(project, workspace.folder / project.release / "source")
        node_projects.generate(source.root, project.version, options.seed)
        for area in (source.root / "test").iterdir():
            if area.name != _EDITED_AREA:  # each start of a daemon would run them
                shutil.rmtree(area)
        return source
    source = workspace.empty_copy(project)
    generated.generate(source.root, options.modules, options.seed)
    scenarios = {TRICKS[name].scenario for name in options.only}
    for path, text in _SPECIAL.items():
        if any(scenario in path for scenario in scenarios):
            (source.root / path).write_text(text)
    return source


def _driver(source: Copy, variant: str) -> MouseDriver:
    copy = Copy(source.project, source.folder.with_name(variant))
    shutil.rmtree(copy.root, ignore_errors=True)
    shutil.copytree(source.root, copy.root, symlinks=True, copy_function=_copy_or_link)
    copy.git("init", "-q")
    copy.git("add", "-A")
    copy.git("commit", "-qm", "generated")
    driver = MouseDriver(_install(copy.folder.parent, variant), copy)
    driver.environment["MOUSE_PYTHON"] = str(source.python)
    if not source.python.exists():
        del driver.environment["MOUSE_PYTHON"]
    return driver


def _copy_or_link(origin: str, target: str) -> None:
    if "/node_modules/" in origin:
        Path(target).hardlink_to(origin)
    else:
        shutil.copy2(origin, target)


def _install(work: Path, variant: str) -> Path:
    """A copy of the package that uses this environment's libraries. Returns its commands' folder."""
    folder = work / variant / "installed"
    venv.create(folder, clear=True, symlinks=True)
    packages, commands = next(folder.glob("lib/python*/site-packages")), folder / "bin"
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib") + "\n")
    # The unchanged one is made first, and has bytecode for the others.
    unchanged = work / _UNCHANGED / "installed" / packages.relative_to(folder)
    for name in ("mouse", "blackboard"):
        shutil.copytree((CHECKOUT if variant == _UNCHANGED else unchanged) / name, packages / name)
        (commands / name).write_text(f"#!{commands}/python\nfrom {name}.cli import main\nmain()\n")
        (commands / name).chmod(0o755)
    if variant != _UNCHANGED:
        TRICKS[variant].remove_from(packages / "mouse")
    compileall.compile_dir(packages, quiet=1)
    return commands


def _row(name: str, pairs: Pairs) -> list[str]:
    cells = [name, TRICKS[name].scenario]
    for figure in _FIGURES:
        times_s: list[Any] = [[getattr(sample, figure) for sample in pair] for pair in pairs]
        if None in times_s[0]:
            cells += ["-"] * 3
            continue
        ratios = [removed / kept for kept, removed in times_s]
        cells += [
            f"{statistics.median(kept for kept, _ in times_s) * 1000:.1f}",
            f"{statistics.median(ratios):.2f}",
            f"{min(ratios):.2f}-{max(ratios):.2f}",
        ]
    return cells


def _parse_options() -> argparse.Namespace:
    parser = common_options("tuning", __doc__, projects=None)
    option = parser.add_argument
    names = f"of {', '.join(TRICKS)} (default: all)"
    option("--only", nargs="+", choices=TRICKS, default=list(TRICKS), metavar="NAME", help=names)
    option("--rounds", type=int, metavar="N", help="default: 2 to 4, by how long a round takes")
    option("--modules", type=int, default=200, metavar="N", help="for pytest (default: 200)")
    options = parser.parse_args()
    if options.modules < 50 or (options.rounds is not None and options.rounds < 1):
        parser.error("--modules must be at least 50, and --rounds at least 1")
    return options


if __name__ == "__main__":
    benchmark_main(main)
