"""A save right after a failure in a project of 50,000 files, and the status while a tool is slow."""

import json
import os
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.commands import BenchmarkError, progress
from benchmarks.driver import MouseDriver
from benchmarks.generated import generate, module_path
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import Project
from benchmarks.stats import Pairing, table, timed
from benchmarks.workspace import Copy, Workspace

_MODULES = 50
_FILES_A_FOLDER = 100
_TOOL_DELAY_S = 8
_GO_PROJECT = {
    "go.mod": "module example.invalid/shop\ngo 1.20\n",
    "shop.go": "package shop\nfunc Answer() int { return 1 }\n",
    "shop_test.go": 'package shop\nimport "testing"\n'
    "func TestAnswer(t *testing.T) { if Answer() != 1 { t.Fail() } }\n",
}
# The pause between a failure's result and the next save. The settled run begins after a second.
_PAUSES_S = {"at once": 0.0, "as the settled run begins": 1.1, "during the settled run": 1.9}

Row = tuple[str, ...]


def main() -> None:
    parser = common_options("responsiveness", __doc__, projects=None)
    parser.add_argument("--files", type=int, default=50_000, metavar="N")
    parser.add_argument("--rounds", type=int, default=10, metavar="N")
    options = parser.parse_args()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse()
    saves = [
        ("Save to first failure", f"{options.files:,} files", "p95", "small", "p95", "ratio"),
        *_saves(workspace, commands, options.files, options.rounds, options.seed),
    ]
    statuses = [
        ("mouse status", "tool busy", "p95", "idle", "p95", "ratio", "slowest"),
        *_statuses(workspace, commands, options.files, options.seed),
    ]
    print(f"{table(saves)}\n\n{table(statuses)}")
    if options.json:
        options.json.write_text(json.dumps({"saves": saves, "statuses": statuses}, indent=1) + "\n")


def _saves(
    workspace: Workspace, commands: Path, files: int, rounds: int, seed: int
) -> Iterator[Row]:
    with ExitStack() as stack:
        copies = (_python_project(workspace, count, seed) for count in (files, 0))
        mice = [stack.enter_context(MouseDriver(commands, copy)) for copy in copies]
        for name, pause_s in _PAUSES_S.items():
            progress(f"saving {name}")
            pairs_s = []
            for number in range(rounds):
                large_s, small_s = (_second_failure_s(mouse, number, pause_s) for mouse in mice)
                pairs_s.append((large_s, small_s))
            yield name, *Pairing.of(pairs_s).cells()


def _second_failure_s(mouse: MouseDriver, number: int, pause_s: float) -> float:
    file = mouse.copy.root / module_path(number % _MODULES)
    original = file.read_text()

    def save(value: int) -> None:
        file.write_text(original.replace(f"return {number % _MODULES}\n", f"return {value}\n"))

    mouse.follow(partial(save, -1))
    time.sleep(pause_s)
    took_s = mouse.follow(partial(save, -2)).first_failure_s
    file.write_text(original)
    mouse.settle()
    if took_s is None:
        raise BenchmarkError("Mouse missed a failure in the generated project")
    return took_s


def _statuses(workspace: Workspace, commands: Path, files: int, seed: int) -> Iterator[Row]:
    for count in (0, files):
        copy = _python_project(workspace, count, seed)
        edit = module_path(0), "return 0\n", "return -1\n"
        name = f"git, {count:,} more files" if count else "git"
        yield name, *_while_slow(MouseDriver(commands, copy), "git", "*", edit)
    if not shutil.which("go"):
        progress("Go is not installed, so `go list` is left out")
        return
    copy = _empty(workspace, "go")
    for path, text in _GO_PROJECT.items():
        (copy.root / path).write_text(text)
    edit = "shop.go", "return 1", "return 2"
    yield "go list", *_while_slow(MouseDriver(commands, copy), "go", "list*", edit)


def _while_slow(mouse: MouseDriver, tool: str, pattern: str, edit: tuple[str, str, str]) -> Row:
    """Asks from a breaking save until the tool's first slow call is about to end."""
    progress(f"slowing {tool} down")
    folder = mouse.copy.folder / "slow"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    is_on, was_called = folder / "on", folder / "called"
    (folder / tool).write_text(
        f'#!/bin/sh\ncase "$*" in {pattern}) if [ -e {shlex.quote(str(is_on))} ]; then\n'
        f"  : > {shlex.quote(str(was_called))}; sleep {_TOOL_DELAY_S}\nfi; esac\n"
        f'exec {shlex.quote(str(shutil.which(tool)))} "$@"\n'
    )
    (folder / tool).chmod(0o755)
    mouse.environment["PATH"] = f"{folder}{os.pathsep}{mouse.environment['PATH']}"
    with mouse:
        is_on.touch()
        file = mouse.copy.root / edit[0]
        original = file.read_text()
        file.write_text(original.replace(*edit[1:]))
        busy_s, deadline = [], time.monotonic() + 60
        while (
            not was_called.exists() or time.time() < was_called.stat().st_mtime + _TOOL_DELAY_S - 1
        ):
            if time.monotonic() > deadline:
                raise BenchmarkError(f"Mouse did not call {tool}")
            busy_s.append(timed(mouse.status))
            time.sleep(0.1)
        is_on.unlink()
        file.write_text(original)
        mouse.settle()
        pairs_s = [(took_s, timed(mouse.status)) for took_s in busy_s]
    return *Pairing.of(pairs_s).cells(), f"{max(busy_s) * 1000:.0f} ms"


def _python_project(workspace: Workspace, data_files: int, seed: int) -> Copy:
    """The same code and tests, with or without many files that no test uses."""
    copy = _empty(workspace, f"with-{data_files}")
    generate(copy.root, _MODULES, seed)
    for number in range(data_files):
        file = copy.root / f"assets/{number // _FILES_A_FOLDER}/{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(str(number))
    copy.git("init", "-q")
    copy.git("add", "-A")
    copy.git("-c", "gc.auto=0", "commit", "-qm", "generated")
    return copy


def _empty(workspace: Workspace, version: str) -> Copy:
    return workspace.empty_copy(
        Project(
            name="responsiveness", version=version, previous_version="", package_directory="app"
        )
    )


if __name__ == "__main__":
    benchmark_main(main)
