"""Time from a breaking save to the first failure: Mouse beside its peers, in the same run."""

import argparse
import json
import os
import platform
from collections import defaultdict
from contextlib import ExitStack, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.breaking import breaking_edits
from benchmarks.commands import progress
from benchmarks.comparison import MOUSE, compare
from benchmarks.driver import MouseDriver
from benchmarks.edits import Edit
from benchmarks.mutations import body_edits
from benchmarks.options import SMALL_PROJECTS, benchmark_main, common_options
from benchmarks.peers import PEERS, HangError, PeerRunner
from benchmarks.projects import PROJECTS, Project
from benchmarks.reshapings import definition_edits
from benchmarks.stats import Sample
from benchmarks.workspace import Workspace


def main() -> None:
    options = _parse_options()
    results: dict[str, Any] = {
        "seed": options.seed,
        "kind": options.kind,
        "likely_only": options.likely_only,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "cores": os.cpu_count(),
        "projects": {},
    }
    workspace = Workspace(options.work)
    _save(results, options.json)  # A bad path shows now, not after minutes of measuring.
    mouse_commands = None if options.peers_only else workspace.install_mouse()
    for project in map(PROJECTS.__getitem__, options.projects):
        with workspace.reserve(project):
            result = _benchmark(project, workspace, mouse_commands, options)
        results["projects"][project.release] = result
        _save(results, options.json)


def _benchmark(
    project: Project, workspace: Workspace, mouse_commands: Path | None, options: argparse.Namespace
) -> dict[str, Any]:
    plain = PeerRunner(workspace, project, PEERS["pytest"])
    root = plain.copy.root
    edits_of = body_edits if options.kind == "body" else definition_edits
    candidates = edits_of(root, project.source_files(root), options.seed)
    edits = breaking_edits(candidates, options.edits, plain)
    peers = [PeerRunner(workspace, project, PEERS[name]) for name in dict.fromkeys(options.peers)]
    samples: dict[str, list[Sample]] = defaultdict(list)
    records = []
    with ExitStack() as running:
        mouse = None
        if mouse_commands:
            copy = workspace.copy(project, MOUSE)
            mouse = running.enter_context(MouseDriver(mouse_commands, copy))
        for number, edit in enumerate(edits, start=1):
            progress(f"{project.name} {number}/{len(edits)}: {edit.description}")
            measured = _measure(edit, mouse, peers, likely_only=options.likely_only)
            progress("    " + ", ".join(_brief(tool, sample) for tool, sample in measured.items()))
            for tool, sample in measured.items():
                samples[tool].append(sample)
            by_tool = {tool: asdict(sample) for tool, sample in measured.items()}
            records.append({"kind": edit.kind, "edit": edit.description, "samples": by_tool})
    comparison = compare(samples)
    print(f"\n{project.release}: medians of {len(edits)} edits, seed {options.seed}")
    print(comparison, end="\n\n", flush=True)
    return asdict(comparison) | {"edits": records}


def _measure(
    edit: Edit, mouse: MouseDriver | None, peers: list[PeerRunner], *, likely_only: bool
) -> dict[str, Sample]:
    """Give the edit to one tool at a time, while the others are quiet."""
    samples: dict[str, Sample] = {}
    if mouse:
        samples[MOUSE] = mouse.measure(edit)
        if likely_only:
            mouse.wait("--likely")
        else:
            mouse.settle()
    with mouse.paused() if mouse and likely_only else nullcontext():
        for runner in peers:
            try:
                samples[runner.peer.label] = runner.measure(edit)
            except HangError as error:
                # In its own order, a peer can meet a hang that plain pytest stopped short of.
                progress(f"    {runner.peer.label}: {error}")
                samples[runner.peer.label] = Sample(
                    first_failure_s=None, verdict_s=None, tests_run=0
                )
    return samples


def _brief(tool: str, sample: Sample) -> str:
    if sample.first_failure_s is None:
        return f"{tool} missed it"
    return f"{tool} {sample.first_failure_s * 1000:.0f} ms"


def _save(results: dict[str, Any], path: Path | None) -> None:
    if path:
        path.write_text(json.dumps(results, indent=2) + "\n")


def _parse_options() -> argparse.Namespace:
    parser = common_options("first_failure", __doc__, projects=SMALL_PROJECTS)
    option = parser.add_argument
    option("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="default: all")
    option("--edits", type=int, default=8, metavar="N", help="for each project (default: 8)")
    option(
        "--kind",
        choices=("body", "other"),
        default="body",
        help="edit function bodies (the default), or signatures, defaults, constants and the like",
    )
    option(
        "--likely-only",
        action="store_true",
        help="go on after the undo's likely result, and pause Mouse while the peers are timed; "
        "each later save then comes just as the daemon resumes its idle work",
    )
    option("--peers-only", action="store_true", help="leave Mouse out")
    options = parser.parse_args()
    if options.edits < 1:
        parser.error("--edits must be at least 1")
    if options.peers_only and not options.peers:
        parser.error("--peers-only needs at least one peer")
    return options


if __name__ == "__main__":
    benchmark_main(main)
