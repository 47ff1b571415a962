"""A save every few seconds, a third of them breaking: the time from each to its first failure."""

import json
import math
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from benchmarks.breaking import breaking_edits
from benchmarks.commands import BenchmarkError, progress
from benchmarks.driver import MouseDriver
from benchmarks.edits import Contents, Edit, Overlay
from benchmarks.mutations import body_edits, harmless_edit
from benchmarks.options import benchmark_main, common_options
from benchmarks.peers import PEERS, PeerRunner
from benchmarks.projects import PROJECTS
from benchmarks.stats import spread, table, timed
from benchmarks.subscriber import Arrival
from benchmarks.workspace import Workspace

_SAVES_FOR_A_WAITER = 10
_PEER_SAMPLES = 5


@dataclass(frozen=True)
class Save:
    breaks: bool
    events: list[Arrival]  # of the runs that began after it, and before the next save
    at: float

    def until(self, *types: str) -> float:
        times = (event.arrived_at for event in self.events if event.event_type in types)
        return min(times, default=math.inf) - self.at


def main() -> None:
    parser = common_options("editing_trace", __doc__, projects=["sqlglot", "djangorestframework"])
    parser.add_argument("--saves", type=int, default=200, metavar="N", help="default: 200")
    parser.add_argument("--busy", type=int, default=0, metavar="N", help="other busy processes")
    parser.add_argument("--edits-only", action="store_true", help="only find the breaking edits")
    options = parser.parse_args()
    workspace = Workspace(options.work)
    for project in map(PROJECTS.__getitem__, options.projects):
        with workspace.reserve(project):
            peer = PeerRunner(workspace, project, PEERS["testmon"])
            root = peer.copy.root
            candidates = body_edits(root, project.source_files(root), options.seed)
            edits = breaking_edits(candidates, options.saves // 3, peer)
            if options.edits_only:
                continue
            commands = workspace.install_mouse(f"trace-{project.name}")
            mouse = MouseDriver(commands, workspace.copy(project, "mouse"), keeps_state=True)
            with mouse, _busy(options.busy):
                saves, waits_s = _replay(mouse, edits, random.Random(options.seed))
                mouse.mouse("stop")
                samples = [peer.run(edit, "--testmon", "-x") for edit in edits[:_PEER_SAMPLES]]
        figures = _figures(saves, waits_s, [each.first_failure_s or math.inf for each in samples])
        print(f"\n{table([(project.release, ''), *figures.items()])}", flush=True)
        if options.json:
            options.json.write_text(json.dumps(figures, indent=1) + "\n")


@contextmanager
def _busy(count: int) -> Iterator[None]:
    with ExitStack() as running:
        for _ in range(count):
            command = [sys.executable, "-c", "while True: pass"]
            process = running.enter_context(subprocess.Popen(command))
            running.callback(process.kill)
        yield


def _versions(
    mouse: MouseDriver, breaking: list[Edit], generator: random.Random
) -> Iterator[tuple[Contents, bool]]:
    """Harmless edits pile up, and the save after a breaking one takes that back."""
    root, harmless = mouse.copy.root, dict[str, bytes | None]()
    sources = mouse.copy.project.source_files(root)
    edits = [harmless_edit(root, sources, generator) for _ in range(2 * len(breaking))]
    for number, edit in enumerate(breaking):
        harmless |= edits[2 * number].contents
        yield dict(harmless), False
        yield {**harmless, **edit.contents}, True
        harmless |= edits[2 * number + 1].contents
        yield dict(harmless), False


def _replay(
    mouse: MouseDriver, breaking: list[Edit], generator: random.Random
) -> tuple[list[Save], list[float]]:
    versions, saves, waits = list(_versions(mouse, breaking, generator)), [], []
    mouse.subscriber.discard_backlog()
    with Overlay(mouse.copy.root) as overlay, ThreadPoolExecutor(len(versions)) as waiters:
        for number, (contents, breaks) in enumerate(versions, start=1):
            saved_at = time.monotonic()
            overlay.move_to(contents)
            if number % _SAVES_FOR_A_WAITER == 0:
                waits.append(waiters.submit(timed, mouse.wait))
            events = list(_events(mouse, until=saved_at + generator.uniform(1, 10)))
            saves.append(save := Save(breaks, events, saved_at))
            answer_s = save.until("TEST_FAILED" if breaks else "TEST_RESULT")
            progress(
                f"{number}/{len(versions)} {'breaks' if breaks else 'passes'}: {answer_s:.2f} s"
            )
    return saves, [each.result() for each in waits]


def _events(mouse: MouseDriver, until: float) -> Iterator[Arrival]:
    changes: set[int] = set()
    runs: set[object] = set()
    with suppress(BenchmarkError):  # the time is up
        while event := mouse.subscriber.next_event(until):
            if event.event_type == "FILE_CHANGED":
                changes.add(event.seq)
            elif event.event_type == "TEST_STARTED" and changes:
                runs.add(event.data["run_id"])
            if event.data.get("run_id") in runs or changes & set(event.data.get("caused_by", ())):
                yield event


def _contradictions(saves: list[Save]) -> tuple[int, int]:
    """How many likely failures a settled run of the same files did not have, and of how many."""
    contradicted = compared = 0
    for save in saves:
        results = [event.data for event in save.events if event.event_type == "TEST_RESULT"]
        failed = {r["stage"]: {f["test_id"] for f in r["report"]["failures"]} for r in results}
        if {"likely", "settled"} <= failed.keys():
            contradicted += len(failed["likely"] - failed["settled"])
            compared += len(failed["likely"])
    return contradicted, compared


def _figures(saves: list[Save], waits_s: list[float], peers_s: list[float]) -> dict[str, str]:
    def cell(times_s: list[float]) -> str:
        found = spread(times_s)
        return f"{found.median_s:.2f}, {found.p95_s:.2f}" if found else "-"

    breaking = [save for save in saves if save.breaks]
    failures_s = [save.until("TEST_FAILED") for save in breaking]
    answers_s = [save.until("TEST_FAILED", "TEST_RESULT") for save in saves]
    ratio = statistics.median(peers_s) / statistics.median(failures_s[: len(peers_s)])
    return {
        "save to first failure, s: median, p95": cell(failures_s),
        "save to the start of its run": cell([save.until("TEST_STARTED") for save in saves]),
        "saves with no answer before the next": f"{answers_s.count(math.inf)} of {len(saves)}",
        "likely failures contradicted": "{} of {}".format(*_contradictions(saves)),
        "mouse wait": cell(waits_s),
        f"testmon / Mouse, first {len(peers_s)} failures": f"{ratio:.1f}",
    }


if __name__ == "__main__":
    benchmark_main(main)
