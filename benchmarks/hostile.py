"""Tests that crash, hang, flood and leave things behind, one at a time under a daemon."""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.commands import BenchmarkError, clean_environment, progress, run
from benchmarks.footprint import resident_mb
from benchmarks.hostile_cases import CASES, ORDINARY_TESTS, Case, arming, project_of
from benchmarks.options import benchmark_main
from benchmarks.stats import table
from blackboard import Blackboard
from mouse.daemon.client import Client

_PATIENCE_S = 300
_HANG_TIMEOUT_S = 4
_MOST_GROWTH = 1.2
_MOST_LEFT_MB = 20
_HEADINGS = ("case", "likely", "settled", "class", "others ran", "MB", "peak", "MB left", "s")


class Sighting(NamedTuple):
    cells: tuple[str, ...]
    is_sound: bool


class Arena:
    """A project with its own daemon, state and temporary folder."""

    def __init__(self, folder: Path, cases: Sequence[Case], flood_bytes: int) -> None:
        self._folder, self._root, self._cases = folder, folder / "project", cases
        self._bystander = folder / "bystander"
        for made in (self._root, folder / "temp"):
            made.mkdir(parents=True)
        self._bystander.touch()
        self._environment = clean_environment() | {
            "TMPDIR": str(folder / "temp"),
            "BYSTANDER": str(self._bystander),
            "MOUSE_PYTHON": sys.executable,
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        self._write(project_of(cases, flood_bytes=flood_bytes))
        self._write({"pytest.ini": "[pytest]\naddopts = " + "-s" * cases[0].is_uncaptured})
        self._write({"mouse.toml": "retries = 1\nfull_interval = 0\n"})

    def sightings(self, *, early: bool) -> Iterator[Sighting]:
        self._mouse("start")
        try:
            self._rest()
            if self._cases[0].hangs:  # by default a cold run waits a minute
                suite = f"[[suite]]\nrunner = 'pytest'\ntimeout = {_HANG_TIMEOUT_S}\n"
                self._write({"mouse.toml": f"retries = 1\nfull_interval = 0\n{suite}"})
                self._rest()
            for case in self._cases:
                yield self._meet(case, early=early)
        finally:
            self._mouse("stop")

    def _meet(self, case: Case, *, early: bool) -> Sighting:
        pid = self._status()["daemon"]["pid"]
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # forgets the peak so far
        before_mb, stored_mb, began = resident_mb(pid), self._stored_mb(), time.monotonic()
        with Blackboard.of(self._root) as board:
            seq = board.last_seq()
            self._write(arming([case], early=early))
            likely = self._result(board, seq, "likely")
            self._rest()
            settled = self._result(board, seq, "settled")
        took_s = time.monotonic() - began
        peak_mb, left_mb = _peak_mb(pid), self._stored_mb() - stored_mb
        others = len(self._cases) - 1 + ORDINARY_TESTS
        passed = settled["summary"]["passed"] - (case.words is None)
        is_sound = (
            _is_reported(case, settled)
            # A likely run gives a quick test five seconds, in which a flood may not be over.
            and any(_is_reported(c, likely) for c in (case, case._replace(words="hung")))
            and passed == others
            and peak_mb < before_mb * _MOST_GROWTH
            and left_mb < _MOST_LEFT_MB
            and not self._bystander.read_bytes()
        )
        kind = next((failure["classification"] for failure in settled["failures"]), "-")
        figures = (f"{figure:.0f}" for figure in (before_mb, peak_mb, max(0, left_mb), took_s))
        name = case.name + " (WRONG)" * (not is_sound)
        cells = (name, _said(likely), _said(settled), kind, f"{passed}/{others}", *figures)
        progress(" | ".join(cells))
        return Sighting(cells, is_sound)

    def _result(self, board: Blackboard, after: int, stage: str) -> Any:
        for _ in _polling():
            for event in board.read("TEST_RESULT", after=after):
                if event.data["stage"] == stage:
                    return event.data["report"]
        return None

    def _rest(self) -> None:
        self._mouse("wait", f"--timeout={_PATIENCE_S}")
        next(None for _ in _polling() if self._status()["daemon"]["activity"] == "idle")

    def _status(self) -> Any:
        if not (answer := Client(self._root).ask("status", json=True)):
            raise BenchmarkError("the daemon has gone")
        return json.loads(answer["text"])

    def _stored_mb(self) -> float:
        """In the state and temporary folders, with deleted files that a process still holds."""
        temp, sizes = str(self._folder / "temp"), {}
        files = [*Path(temp).rglob("*"), *Path(os.environ["XDG_STATE_HOME"]).rglob("*")]
        for number in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                held = Path("/proc", number, "fd").iterdir()
                files += [file for file in held if os.readlink(file).startswith(temp)]
        for file in files:
            with suppress(OSError):
                sizes[file.stat().st_ino] = file.stat().st_size
        return sum(sizes.values()) / 1e6

    def _write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self._root / name).write_text(text)

    def _mouse(self, *arguments: str) -> None:
        command = (sys.executable, "-m", "mouse", "-C", str(self._root), *arguments)
        run(*command, environment=self._environment, exit_codes=(0, 1, 2))


def _polling() -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_S
    while time.monotonic() < deadline:
        yield
        time.sleep(0.1)
    raise BenchmarkError(f"the daemon gave no answer in {_PATIENCE_S} s")


def _peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def _is_reported(case: Case, report: Any) -> bool:
    found = [(f["test_id"], (case.words or "") in f["error_message"]) for f in report["failures"]]
    expected = ("fail", [(case.test_id, True)]) if case.words else ("pass", [])
    return (report["status"], found) == expected


def _said(report: Any) -> str:
    message = next((failure["error_message"] for failure in report["failures"]), report["status"])
    said = str(message).splitlines()[0].rpartition("ended its process: the runner")
    return ("crash:" * bool(said[1]) + said[2])[:32]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hostile", description=__doc__)
    names = [case.name for case in CASES]
    parser.add_argument("--cases", nargs="+", choices=names, default=names, metavar="NAME")
    parser.add_argument("--mib", type=int, default=1024, help="the size of a flood (default: 1024)")
    parser.add_argument("--early", action="store_true", help="fork the early checkpoint")
    options = parser.parse_args()
    groups: dict[tuple[bool, bool], list[Case]] = {}
    for case in sorted(CASES, key=lambda case: case.at_import):  # undoing one is an early edit
        if case.name in options.cases:
            groups.setdefault((case.is_uncaptured, case.hangs), []).append(case)
    seen: list[Sighting] = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = f"{folder}/state"
        for number, cases in enumerate(groups.values()):
            arena = Arena(Path(folder, str(number)), cases, options.mib << 20)
            seen += arena.sightings(early=options.early)
    print(table([_HEADINGS, *(sighting.cells for sighting in seen)]))
    if not all(sighting.is_sound for sighting in seen):
        raise BenchmarkError("some cases went wrong")


if __name__ == "__main__":
    benchmark_main(main)
