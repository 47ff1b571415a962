"""Edits to the views and models of a Django project, beside `manage.py test --keepdb`."""

import json
import random
import shutil
import subprocess
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path

from benchmarks.commands import BenchmarkError, progress, run
from benchmarks.driver import MouseDriver
from benchmarks.edits import Edit, Overlay
from benchmarks.mutations import body_edits, harmless_edit
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import Project
from benchmarks.stats import Pairing, table, timed
from benchmarks.workspace import Copy, Workspace

_Pairs = list[tuple[float, float]]


def main() -> None:
    parser = common_options("django_site", __doc__, projects=None)
    option = parser.add_argument
    option("folder", type=Path, help="a git checkout with manage.py and .venv at its top")
    option("--edits", type=int, default=10, metavar="N", help="of each kind (default: 10)")
    option("--again", action="store_true", help="keep what Mouse recorded in the last run")
    options = parser.parse_args()
    folder, workspace = options.folder.resolve(), Workspace(options.work)
    if not all((folder / name).exists() for name in ("manage.py", ".venv", ".git")):
        raise BenchmarkError(f"{folder} needs a manage.py, a .venv and a .git")
    project = Project(
        name=folder.name, version="django", previous_version="", package_directory=".", large=True
    )
    commands = workspace.install_mouse()
    with workspace.reserve(project):
        ours, theirs = (
            _clone(workspace, project, folder, tool, keeps=options.again)
            for tool in ("mouse", "django")
        )
        files = [
            path
            for path in theirs.git("ls-files", "*.py").splitlines()
            if {"views", "models"} & {*path.removesuffix(".py").split("/")} and "test" not in path
        ]
        if _by_hand(theirs, Edit(kind="", description="", contents={}))[1]:
            raise BenchmarkError("its own tests fail with no edit in it")
        with MouseDriver(commands, ours, keeps_state=options.again) as mouse:
            failures, disagreements = _breaking(mouse, theirs, files, options.edits, options.seed)
            passes = _harmless(mouse, theirs, files, options.edits, options.seed)
    samples = {"first failure": failures, "settled pass": passes}
    pairings = {name: Pairing.of(pairs) for name, pairs in samples.items()}
    rows = [
        (name, *each.cells()[:4], f"{each.peer.median_s / each.mouse.median_s:.1f}")
        for name, each in pairings.items()
    ]
    print(table([("", "Mouse", "p95", "by hand", "p95", "times sooner"), *rows]))
    print(f"verdicts that differ: {len(disagreements)}", *disagreements, sep="\n")
    if options.json:
        figures = {name: asdict(pairings[name]) | {"samples": samples[name]} for name in samples}
        options.json.write_text(json.dumps(figures | {"differ": disagreements}, indent=1) + "\n")


def _clone(workspace: Workspace, project: Project, folder: Path, tool: str, *, keeps: bool) -> Copy:
    copy = Copy(project, workspace.folder / project.release / tool)
    if keeps and copy.root.exists():
        copy.git("checkout", "--", ".")
        return copy
    shutil.rmtree(copy.folder, ignore_errors=True)
    run("git", "clone", "-q", folder, copy.root)
    (copy.folder / "env").symlink_to(folder / ".venv")
    return copy


def _by_hand(copy: Copy, edit: Edit, *flags: str) -> tuple[float, int]:
    """Seconds until it has failed or passed, and its exit code."""
    command = [str(copy.python), "manage.py", "test", "--keepdb", *flags]
    with Overlay(copy.root) as overlay:
        overlay.move_to(edit.contents)
        began = time.monotonic()
        ended = subprocess.run(command, cwd=copy.root, env=copy.environment(), capture_output=True)
        return time.monotonic() - began, ended.returncode


def _breaking(
    mouse: MouseDriver, plain: Copy, files: list[str], count: int, seed: int
) -> tuple[_Pairs, list[str]]:
    """Also the edits on which the verdicts differ. One that breaks nothing counts only for that."""
    pairs: _Pairs = []
    disagreements = []
    for edit in body_edits(plain.root, files, seed):
        own_s, exit_code = _by_hand(plain, edit, "--failfast")
        with Overlay(mouse.copy.root) as overlay:
            took_s = mouse.follow(partial(overlay.move_to, edit.contents)).first_failure_s
            status = mouse.wait()["status"]
        mouse.settle()
        progress(f"{status} at {took_s or 0:.2f} s; by hand {own_s:.1f} s: {edit.description}")
        if (status == "pass") != (exit_code == 0):
            disagreements.append(edit.description)
        elif exit_code and took_s:
            pairs.append((took_s, own_s))
        if len(pairs) == count:
            break
    return pairs, disagreements


def _harmless(mouse: MouseDriver, plain: Copy, files: list[str], count: int, seed: int) -> _Pairs:
    generator, pairs = random.Random(seed), []
    for edit in [harmless_edit(plain.root, files, generator) for _ in range(count)]:
        with Overlay(mouse.copy.root) as overlay:
            took_s = timed(partial(overlay.move_to, edit.contents))
            took_s += timed(partial(mouse.mouse, "wait"))  # which raises unless it passes
        mouse.settle()
        pairs.append((took_s, _by_hand(plain, edit)[0]))
        progress(f"{took_s:.1f} s; by hand {pairs[-1][1]:.1f} s: {edit.description}")
    return pairs


if __name__ == "__main__":
    benchmark_main(main)
