"""What Mouse promises about a kill, each checked from outside."""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any

from benchmarks import family
from benchmarks.commands import progress
from benchmarks.driver import MouseDriver
from benchmarks.patient import Patient
from benchmarks.stats import table


class Claims:
    def __init__(self, mouse: MouseDriver, patient: Patient, *, patience_s: float) -> None:
        self._mouse = mouse
        self._patient = patient
        self._patience_s = patience_s
        self.checks: Counter[str] = Counter()
        self.breaches: Counter[str] = Counter()
        self.accepted: list[Any] = []  # events whose posters were told so
        self.slowest_end_s = 0.0

    def status_is_not_stale(self) -> None:
        report = self._mouse.status()
        if failing := self._patient.failing():
            daemon = "a" if report["daemon"]["running"] else "no"
            is_green = report["status"] == "pass" and report["verified"] != "none"
            self._note(f"no stale green, with {daemon} daemon", failing if is_green else ())

    def verdict_is_true(self, report: Any) -> None:
        self._note("no false pass", self._patient.missed(report))
        self._note("no lasting false failure", self._patient.invented(report))

    def stores_are_whole(self) -> None:
        for path in self._mouse.state.rglob("*.db"):
            # Read-only, so that recovering is left to Mouse.
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as store:
                errors = {row[0] for row in store.execute("PRAGMA integrity_check")} - {"ok"}
            self._note("stores pass the integrity check", errors)

    def processes_end(self, killed_at: float, *, own: Iterable[int]) -> None:
        """Whatever the daemon leaves is adopted by this process, and so cannot be overlooked."""
        excluded = set(own)
        while True:
            left = [each for each in family.descendants(os.getpid()) if each.pid not in excluded]
            living = [each for each in left if not each.has_ended]
            took_s = time.monotonic() - killed_at
            if not living or took_s > self._patience_s:
                break
            time.sleep(0.005)
        self.slowest_end_s = max(self.slowest_end_s, took_s)
        claim = f"processes end within {self._patience_s:g} s of the daemon"
        self._note(claim, [each.command for each in living])
        for each in left:
            family.kill(each.pid)
            with suppress(ChildProcessError):
                os.waitpid(each.pid, os.WNOHANG)

    def events_are_kept_and_answered(self) -> None:
        events = {event["seq"]: event for event in self._mouse.events()}
        for event in self.accepted:
            self._note("no accepted event lost", [event] * (events.get(event["seq"]) != event))
        self._note("no gap in seq", set(range(1, max(events))) - events.keys())
        results = (e["data"] for e in events.values() if e["event_type"] == "TEST_RESULT")
        answered = {seq for r in results if r["stage"] == "settled" for seq in r["caused_by"]}
        for seq, event in events.items():
            if event["event_type"] == "FILE_CHANGED":
                self._note("every FILE_CHANGED answered", {seq} - answered)

    def table(self) -> str:
        rows = [(c, f"{n:,}", f"{self.breaches[c]:,}") for c, n in sorted(self.checks.items())]
        return table([("claim", "checks", "breaches"), *rows])

    def _note(self, claim: str, against: Iterable[object]) -> None:
        self.checks[claim] += 1
        if evidence := list(against):
            self.breaches[claim] += 1
            progress(f"BREACH of '{claim}': {str(evidence)[:500]}")
