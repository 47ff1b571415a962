"""SIGKILLs at random moments, of the daemon and all around it, while saves go on. Linux only."""

import json
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks import family
from benchmarks.claims import Claims
from benchmarks.commands import BenchmarkError, progress
from benchmarks.driver import MouseDriver
from benchmarks.options import benchmark_main, common_options
from benchmarks.patient import Patient, add_installed_option, empty_project
from benchmarks.stats import table

_VICTIMS = ("daemon", "daemon", "reaper", "runner", "runner", "checkpoint", "fork", "poster")
# The pauses widen the moments in which a runner loads a file, and runs a test.
_CONFTEST = """import time, pytest

@pytest.fixture(autouse=True)
def pause():
    time.sleep(0.005)
"""
_LINGERING = """import os, subprocess, time
from app.part_0 import unit_0

time.sleep(0.05)

def test_lingering():
    unit_0.answer()
    if os.path.exists({gate!r}):
        children = [subprocess.Popen(["sleep", "600"], start_new_session=s) for s in (False, True)]
        os.rename({gate!r}, {gate!r} + ".passed")
        time.sleep(600)
"""
_POSTER = """import itertools, json, sys
from blackboard import Blackboard

board = Blackboard.of(sys.argv[1])
for number in itertools.count():
    event = board.post("NOTE" if number % 50 else "FILE_CHANGED", {"file": "pytest.ini"})
    print(event.to_json(), flush=True)
"""


class Killer:
    """Each round makes saves, kills, and leaves a daemon running."""

    def __init__(self, mouse: MouseDriver, seed: int, patience_s: float) -> None:
        self._mouse = mouse
        self._random = random.Random(seed)
        self._patient = Patient(mouse.copy, seed)
        self._gate = mouse.copy.folder / "gate"
        self._gate.unlink(missing_ok=True)
        (mouse.copy.root / "tests/conftest.py").write_text(_CONFTEST)
        lingering = _LINGERING.format(gate=str(self._gate))
        (mouse.copy.root / "tests/test_lingering.py").write_text(lingering)
        self.claims = Claims(mouse, self._patient, patience_s=patience_s)
        self.kills: Counter[str] = Counter()

    def run(self, kills: int, only: str | None) -> None:
        by_victim: dict[str, Callable[[], None]] = {
            "daemon": self._daemon,
            "reaper": self._reaper_then_daemon,
            "runner": self._runner,
            "checkpoint": partial(self._warm, "checkpoint"),
            "fork": partial(self._warm, "fork"),
            "poster": self._poster,
        }
        rounds = [by_victim[victim] for victim in _VICTIMS if only in (None, victim)]
        while self.kills.total() < kills:
            for kill in self._random.sample(rounds, len(rounds)):
                if self.kills.total() < kills:
                    kill()
                    self.claims.status_is_not_stale()
                    self.claims.verdict_is_true(self._mouse.wait())
            progress(f"{self.kills.total()} kills")
        self.claims.events_are_kept_and_answered()
        self.claims.stores_are_whole()

    def _daemon(self) -> None:
        """In a likely run, the quiet after it, a settled run, triage or a rebuild."""
        daemon = self._mouse.pid
        self._post()
        self._saves()
        time.sleep(self._random.uniform(0, self._random.choice((0.05, 1, 2.5, 2.5))))
        self._kill_daemon(daemon, "daemon")

    def _reaper_then_daemon(self) -> None:
        """The daemon dies while a test sleeps, with children in its group and outside it."""
        daemon, passed = self._mouse.pid, self._gate.with_suffix(".passed")
        passed.unlink(missing_ok=True)
        self._gate.touch()
        self._patient.next_save(0)()
        self._until(passed.exists)
        self._kill_one("reaper", family.roles(daemon)["reaper"])
        time.sleep(self._random.uniform(0.2, 0.5))
        self._kill_daemon(daemon, "daemon, while a test sleeps")

    def _runner(self) -> None:
        daemon = self._mouse.pid
        self._saves()
        with ThreadPoolExecutor() as pool:
            verdict = pool.submit(self._mouse.wait)
            self._until(lambda: verdict.done() or family.roles(daemon)["runner"])
            time.sleep(self._random.uniform(0, self._random.choice((0.4, 1.2))))
            self._kill_one("runner", family.roles(daemon)["runner"])
            self.claims.status_is_not_stale()
            self.claims.verdict_is_true(verdict.result())

    def _warm(self, role: str) -> None:
        self._mouse.wait_until_idle()
        candidates = family.roles(self._mouse.pid)[role]
        self._patient.next_save()()
        time.sleep(self._random.uniform(0, 0.03))
        self._kill_one(role, candidates)

    def _poster(self) -> None:
        command = (self._mouse.python, "-c", _POSTER, self._mouse.copy.root)
        environment = self._mouse.environment
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as poster:
            assert poster.stdout
            lines = [poster.stdout.readline() for _ in range(self._random.randint(1, 200))]
            self._patient.next_save()()
            self._kill_one("poster", [poster.pid])
            lines += poster.stdout
        self.claims.accepted += [json.loads(line) for line in lines if line.endswith(b"\n")]
        self.claims.stores_are_whole()

    def _kill_daemon(self, daemon: int, role: str) -> None:
        self._kill_one(role, [daemon])
        self.claims.processes_end(time.monotonic(), own=[self._mouse.subscriber.pid])
        self.claims.status_is_not_stale()
        self.claims.stores_are_whole()
        self._patient.next_save()()
        self._post()
        self.claims.status_is_not_stale()
        self._mouse.mouse("start")

    def _kill_one(self, role: str, candidates: list[int]) -> None:
        self.kills[role] += bool(candidates) and family.kill(self._random.choice(candidates))

    def _saves(self) -> None:
        for _ in range(self._random.randint(1, 3)):
            time.sleep(self._random.uniform(0, 0.05))
            self._patient.next_save()()

    def _post(self) -> None:
        self.claims.accepted.append(self._mouse.post("FILE_CHANGED", {"file": "app"}))

    @staticmethod
    def _until(condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            if time.monotonic() > deadline:
                raise BenchmarkError("the moment for a kill never came")
            time.sleep(0.03)


def main() -> None:
    parser = common_options("kills", __doc__, projects=None)
    add_installed_option(parser)
    parser.add_argument("--kills", type=int, default=200, metavar="N", help="default: 200")
    parser.add_argument(
        "--patience", type=float, default=2, metavar="S", help="for processes to end (default: 2)"
    )
    parser.add_argument("--only", choices=sorted(set(_VICTIMS)), help="one kind of round")
    options = parser.parse_args()
    family.adopt_orphans()
    mouse = empty_project("kills", options)
    killer = Killer(mouse, options.seed, options.patience)
    with mouse:
        killer.run(options.kills, options.only)
    claims = killer.claims
    print(table([("killed", "times"), *((r, str(n)) for r, n in sorted(killer.kills.items()))]))
    print(f"\n{claims.table()}\n\nslowest end of all processes: {claims.slowest_end_s:.3f} s")
    if options.json:
        figures = {"kills": killer.kills, "checks": claims.checks, "breaches": claims.breaches}
        options.json.write_text(json.dumps(figures, indent=1) + "\n")
    sys.exit(bool(claims.breaches))


if __name__ == "__main__":
    benchmark_main(main)
