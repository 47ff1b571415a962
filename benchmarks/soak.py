"""Thousands of saves, with branch switches and rebases: does anything drift? Linux only."""

import json
import os
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import family
from benchmarks.commands import progress
from benchmarks.driver import MouseDriver
from benchmarks.footprint import resident_mb
from benchmarks.options import benchmark_main, common_options
from benchmarks.patient import Patient, add_installed_option, empty_project
from benchmarks.stats import table, timed
from benchmarks.workspace import Copy

_MOST_DRIFT = 0.2
_STATE_LIMIT_MIB = 2048
_STATE = "state folder, MiB"
_TIME = "first failure, median ms"
_RATIO = "first failure / reference job"
_REFERENCE_SOURCE = "def step(values):\n    return sum(v * 2 for v in values if v)\n" * 40

Figures = dict[str, float]


@dataclass
class Soak:
    mouse: MouseDriver
    patient: Patient
    samples: dict[int, Figures] = field(default_factory=dict)  # by the number of saves so far
    times_s: list[tuple[int, float, float]] = field(
        default_factory=list
    )  # save, failure, reference
    counts: Counter[str] = field(default_factory=Counter)
    breaches: list[str] = field(default_factory=list)

    def run(self, saves: int, *, verdict_every: int, samples: int) -> None:
        moves = _git_moves(self.mouse.copy)
        for number in range(1, saves + 1):
            self._save(number)
            if number % verdict_every == 0:
                if number // verdict_every % 2:
                    self.counts[next(moves)] += 1
                self._check_verdict(number)
            if number % (saves // samples) == 0:
                self._check_verdict(number)
                self.samples[number] = self._at_rest()
                progress(f"{number}: {' '.join(f'{n:.1f}' for n in self.samples[number].values())}")

    def ends(self) -> tuple[Figures, Figures]:
        """The first sample and the last, each with the times of the stretch on its inner side."""
        first, last = min(self.samples), max(self.samples)
        return (
            self.samples[first] | self._times(first, 2 * first),
            self.samples[last] | self._times(last - first, last),
        )

    def _save(self, number: int) -> None:
        save = self.patient.next_save()
        if not save.breaks:
            self.mouse.until_a_result(save)
            return
        sample = self.mouse.follow(save)
        if sample.first_failure_s is not None:
            reference_s = timed(lambda: compile(_REFERENCE_SOURCE, "reference", "exec"))
            self.times_s.append((number, sample.first_failure_s, reference_s))
        elif not sample.failed:  # A run that had just begun can answer it too, and is not timed.
            self.breaches.append(f"save {number} broke a test, and none failed")

    def _check_verdict(self, number: int) -> None:
        report = self.mouse.wait()
        self.counts["verdicts checked"] += 1
        if wrong := self.patient.missed(report) | self.patient.invented(report):
            self.breaches.append(f"the verdict after save {number} is wrong about {sorted(wrong)}")

    def _at_rest(self) -> Figures:
        """The middle of a few readings, since a process or a thread may be on its way out."""
        self.mouse.wait_until_idle()
        daemon, readings = self.mouse.pid, []
        for _ in range(3):
            time.sleep(0.2)
            readings.append(_footprint(daemon))
        figures = {name: statistics.median(r[name] for r in readings) for name in readings[0]}
        return figures | {_STATE: _disk_mib(self.mouse.state)}

    def _times(self, after: int, until: int) -> Figures:
        pairs = [times_s for number, *times_s in self.times_s if after < number <= until]
        failure_s, reference_s = map(statistics.median, zip(*pairs, strict=True))
        return {_TIME: failure_s * 1000, _RATIO: failure_s / reference_s}


def _git_moves(copy: Copy) -> Iterator[str]:
    """Each branch has a module, a test file and a folder that no earlier one had."""

    def commit() -> None:
        copy.git("add", "-A")
        copy.git("commit", "--allow-empty", "-qm", "work")

    for number in range(sys.maxsize):
        commit()
        copy.git("switch", "-qc", f"topic-{number}", "HEAD~1")
        (copy.root / f"app/topic_{number}").mkdir()
        (copy.root / f"app/topic_{number}/__init__.py").write_text("def topic():\n    return 1\n")
        (copy.root / f"tests/test_topic_{number}.py").write_text(
            f"from app.topic_{number} import topic\n\ndef test_topic():\n    assert topic()\n"
        )
        yield "branch switches"
        commit()
        copy.git("rebase", "-q", "-X", "theirs", "main")
        yield "rebases"
        commit()
        copy.git("switch", "-q", "main")
        yield "branch switches"


def _footprint(daemon: int) -> Figures:
    below = family.descendants(daemon)
    pids = [daemon, *(process.pid for process in below if not process.has_ended)]
    return {
        "daemon's memory, MB": resident_mb(daemon),
        "checkpoints' memory, MB": sum(map(resident_mb, family.roles(daemon)["checkpoint"])),
        "descriptors": sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids),
        "daemon's threads": len(os.listdir(f"/proc/{daemon}/task")),
        "processes, with zombies": 1 + len(below),
    }


def _disk_mib(folder: Path) -> float:
    return sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512 / 2**20


def main() -> None:
    parser = common_options("soak", __doc__, projects=None)
    add_installed_option(parser)
    option = parser.add_argument
    option("--saves", type=int, default=5000, metavar="N", help="default: 5000")
    option("--samples", type=int, default=10, metavar="N", help="evenly spaced (default: 10)")
    option("--verdict-every", type=int, default=49, metavar="N", help="saves (default: 49)")
    option("--untimed", action="store_true", help="a drift in time is no breach")
    options = parser.parse_args()
    mouse = empty_project("soak", options)
    soak = Soak(mouse, Patient(mouse.copy, options.seed))
    for command in ("init -qb main", "add -A", "commit -qm generated"):
        mouse.copy.git(*command.split())
    with mouse:
        soak.run(options.saves, verdict_every=options.verdict_every, samples=options.samples)
    first, last = soak.ends()
    drifts = {name: last[name] / first[name] - 1 for name in first}
    drifted = {name for name, drift in drifts.items() if drift > _MOST_DRIFT} - {_STATE}
    if options.untimed or not drifted >= {_TIME, _RATIO}:  # one alone is the machine's noise
        drifted -= {_TIME, _RATIO}
    soak.breaches += [f"{name} drifted by {drifts[name]:.0%}" for name in sorted(drifted)]
    if max(sample[_STATE] for sample in soak.samples.values()) > _STATE_LIMIT_MIB:
        soak.breaches.append("the state folder passed its limit")
    rows = [(n, f"{first[n]:.1f}", f"{last[n]:.1f}", f"{drifts[n]:+.1%}") for n in first]
    print(table([("at save", f"{min(soak.samples):,}", f"{max(soak.samples):,}", "drift"), *rows]))
    print(", ".join(f"{count} {what}" for what, count in soak.counts.items()))
    print("\n".join(f"BREACH: {breach}" for breach in soak.breaches) or "no breach")
    if options.json:
        figures = {
            name: getattr(soak, name) for name in ("samples", "times_s", "counts", "breaches")
        }
        options.json.write_text(json.dumps(figures, indent=1) + "\n")
    sys.exit(bool(soak.breaches))


if __name__ == "__main__":
    benchmark_main(main)
