"""What Mouse costs beside plain pytest and plain Python, in the same run."""

import json
import platform
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from benchmarks.commands import progress, run
from benchmarks.driver import MouseDriver
from benchmarks.edits import Overlay
from benchmarks.footprint import processor_s, resident_mb
from benchmarks.mutations import harmless_edit
from benchmarks.options import SMALL_PROJECTS, benchmark_main, common_options
from benchmarks.projects import PROJECTS
from benchmarks.stats import Pairing, table, timed
from benchmarks.workspace import Copy, Workspace

_MEASURES = ("wait", "trace", "status", "idle")
_ALL_SKIPPED = 5  # pytest's exit code for a file that skips itself
_IDLE_S = 10
_STATUS_REPEATS = 20


def main() -> None:
    parser = common_options("overheads", __doc__, projects=SMALL_PROJECTS)
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument("--measures", nargs="+", choices=_MEASURES, default=_MEASURES)
    options = parser.parse_args()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse()
    results = {}
    for project in map(PROJECTS.__getitem__, options.projects):
        pairings: dict[str, Pairing] = {}
        idle = None
        with workspace.reserve(project):
            plain = workspace.copy(project, "pytest")
            mouse = MouseDriver(commands, workspace.copy(project, "mouse"))
            if "trace" in options.measures:
                pairings["traced run / plain pytest"] = _tracing(mouse, plain, options.repeats)
            if set(options.measures) - {"trace"}:
                with mouse:
                    if "status" in options.measures:
                        pairings["mouse status / python -c pass"] = _status(mouse)
                    if "wait" in options.measures:
                        pairings |= _waits(mouse, plain, options.repeats, options.seed)
                    idle = _idle(mouse) if "idle" in options.measures else None
                if "status" in options.measures:
                    pairings["the same with no daemon"] = _status(mouse)
        print(f"\n{project.release}, Python {platform.python_version()}")
        header = ("", "Mouse", "p95", "peer", "p95", "ratio")
        print(table([header, *((name, *pairing.cells()) for name, pairing in pairings.items())]))
        if idle:
            print(
                f"idle: {idle['core_share']:.2%} of a core, {idle['resident_mb']:.0f} MB",
                flush=True,
            )
        results[project.release] = {name: asdict(each) for name, each in pairings.items()}
        results[project.release]["idle"] = idle or {}
        if options.json:
            options.json.write_text(json.dumps(results, indent=1) + "\n")


def _in_turn(ours: Callable[[], float], theirs: Callable[[], float], repeats: int) -> Pairing:
    return Pairing.of([(ours(), theirs()) for _ in range(repeats)])


def _pytest(plain: Copy, *files: str) -> float:
    command = (str(plain.python), "-m", "pytest", "-q", *files)
    there = partial(run, directory=plain.root, environment=plain.environment())
    return timed(partial(there, *command, exit_codes=(0, _ALL_SKIPPED)))


def _tracing(mouse: MouseDriver, plain: Copy, repeats: int) -> Pairing:
    def traced() -> float:
        script = Path(__file__).with_name("traced_run.py")
        return float(
            run(mouse.python, "-P", script, mouse.copy.root, environment=mouse.environment)
        )

    progress(f"{plain.project.name}: tracing")
    if not plain.project.large:
        traced()  # so that both have their bytecode
    return _in_turn(traced, partial(_pytest, plain), repeats)


def _status(mouse: MouseDriver) -> Pairing:
    nothing = partial(run, mouse.python, "-c", "pass", environment=mouse.environment)
    status = partial(mouse.mouse, "status", exit_codes=(0, 3))
    return _in_turn(partial(timed, status), partial(timed, nothing), _STATUS_REPEATS)


def _waits(mouse: MouseDriver, plain: Copy, repeats: int, seed: int) -> dict[str, Pairing]:
    root, project = plain.root, plain.project
    folder = root / ("tests" if (root / "tests").is_dir() else project.package_directory)
    tests = sorted(path.relative_to(root).as_posix() for path in folder.rglob("test_*.py"))
    kinds = {"source": project.source_files(root), "test": tests}
    return {
        f"mouse wait / pytest, a {kind} file edited": Pairing.of(
            list(_wait_samples(mouse, plain, files, repeats, random.Random(seed)))
        )
        for kind, files in kinds.items()
    }


def _wait_samples(
    mouse: MouseDriver, plain: Copy, files: list[str], repeats: int, generator: random.Random
) -> Iterator[tuple[float, float]]:
    with Overlay(mouse.copy.root) as ours, Overlay(plain.root) as theirs:
        contents: dict[str, bytes | None] = {}
        while repeats:
            contents |= harmless_edit(plain.root, files, generator).contents
            ours.move_to(contents)
            waited_s = timed(partial(mouse.mouse, "wait"))
            ran = mouse.last_result()["files_tested"]
            mouse.wait_until_idle()
            theirs.move_to(contents)
            if ran:  # given no file, pytest would run them all
                repeats -= 1
                yield waited_s, _pytest(plain, *(file for file in ran if file != "*"))
    mouse.settle()


def _idle(mouse: MouseDriver) -> dict[str, float]:
    pid = mouse.status()["daemon"]["pid"]
    before_s = processor_s(pid)
    time.sleep(_IDLE_S)
    return {"core_share": (processor_s(pid) - before_s) / _IDLE_S, "resident_mb": resident_mb(pid)}


if __name__ == "__main__":
    benchmark_main(main)
