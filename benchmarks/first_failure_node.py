"""Time from a breaking save to the first failure: Mouse beside Vitest's and Jest's watch modes."""

import argparse
import json
import os
import platform
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.commands import BenchmarkError, progress, run
from benchmarks.comparison import MOUSE, compare
from benchmarks.driver import MouseDriver
from benchmarks.node_projects import PACKAGES, candidate_edits, generate
from benchmarks.node_watchers import Watcher
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import Project
from benchmarks.stats import Sample
from benchmarks.workspace import Copy, Workspace


def main() -> None:
    options = _parse_options()
    results: dict[str, Any] = {
        "seed": options.seed,
        "node": run("node", "--version").strip(),
        "platform": platform.platform(),
        "cores": os.cpu_count(),
        "projects": {},
    }
    workspace = Workspace(options.work)
    _save(results, options.json)  # A bad path shows now, not after minutes of measuring.
    commands = workspace.install_mouse("node")
    for runner in options.runners:
        name = options.project.name if options.project else "generated"
        project = Project(name=name, version=runner, previous_version="", package_directory=".")
        folder = workspace.folder / project.release
        with workspace.reserve(project):
            source = options.project or folder / "source"
            if not options.project:
                generate(source, runner, options.seed)
            ours, theirs = (_copy(source, Copy(project, folder / tool)) for tool in (MOUSE, runner))
            mouse = MouseDriver(commands, ours)
            del mouse.environment["MOUSE_PYTHON"]
            with Watcher(runner, theirs) as watcher, mouse:
                results["projects"][project.release] = _benchmark(mouse, watcher, options)
        _save(results, options.json)


def _copy(source: Path, copy: Copy) -> Copy:
    """In git, which `jest --watch` asks what has changed."""
    shutil.rmtree(copy.root, ignore_errors=True)
    shutil.copytree(source, copy.root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    copy.git("init", "-q")
    (copy.root / ".git/info").mkdir(exist_ok=True)
    (copy.root / ".git/info/exclude").write_text("node_modules\n")
    copy.git("add", "-A")
    copy.git("commit", "-qm", copy.project.release)
    return copy


def _benchmark(mouse: MouseDriver, watcher: Watcher, options: argparse.Namespace) -> dict[str, Any]:
    """One tool at a time has the edit. The first is not counted: a watcher loads its compiler then."""
    copy = mouse.copy
    files = copy.git("ls-files", "-z").split("\0")
    records: list[tuple[str, dict[str, Sample]]] = []
    for edit in candidate_edits(copy.root, files, options.seed):
        theirs = watcher.measure(edit)
        if theirs.first_failure_s is None:
            continue  # it breaks no test
        ours = mouse.measure(edit)
        mouse.settle()
        ours_ms = (
            "missed it" if ours.first_failure_s is None else f"{ours.first_failure_s * 1000:.0f} ms"
        )
        progress(f"{copy.project.release} {len(records)}/{options.edits}: {edit.description}")
        progress(f"    {MOUSE} {ours_ms}, {watcher.label} {theirs.first_failure_s * 1000:.0f} ms")
        records.append((edit.description, {MOUSE: ours, watcher.label: theirs}))
        if len(records) > options.edits:
            break
    if not (records := records[1:]):
        raise BenchmarkError(f"too few edits break a test of {copy.project.name}")
    comparison = compare({tool: [by[tool] for _, by in records] for tool in (MOUSE, watcher.label)})
    print(f"\n{copy.project.release}: medians of {len(records)} edits, seed {options.seed}")
    print(comparison, end="\n\n", flush=True)
    edits = [
        {"edit": edit, "samples": {tool: asdict(sample) for tool, sample in by_tool.items()}}
        for edit, by_tool in records
    ]
    return asdict(comparison) | {"edits": edits}


def _save(results: dict[str, Any], path: Path | None) -> None:
    if path:
        path.write_text(json.dumps(results, indent=2) + "\n")


def _parse_options() -> argparse.Namespace:
    parser = common_options("first_failure_node", __doc__, projects=None)
    option = parser.add_argument
    option("--runners", nargs="+", choices=PACKAGES, default=list(PACKAGES), help="default: both")
    option("--edits", type=int, default=8, metavar="N", help="for each runner (default: 8)")
    option(
        "--project",
        type=lambda text: Path(text).resolve(),
        metavar="DIR",
        help="an installed project to copy, in place of the generated ones",
    )
    options = parser.parse_args()
    if options.edits < 1:
        parser.error("--edits must be at least 1")
    if options.project:
        programs = options.project / "node_modules/.bin"
        options.runners = [runner for runner in options.runners if (programs / runner).exists()]
        if len(options.runners) != 1:
            parser.error(f"{programs} must hold Vitest or Jest; if both, choose with --runners")
    return options


if __name__ == "__main__":
    benchmark_main(main)
