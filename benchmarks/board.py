"""A flood on the blackboard: eight posters and three subscribers, one of them stalled."""

import argparse
import asyncio
import multiprocessing
import os
import signal
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from queue import Queue
from threading import Barrier

from benchmarks.options import benchmark_main
from benchmarks.stats import table
from blackboard import Blackboard

_POSTERS = 8
_SUBSCRIBERS = 3
_PATIENCE_S = 120
_FILLER = "src/shop/cart.py " * 6

# A poster's name, and how many events it had posted before this one.
Mark = tuple[str, int]


@dataclass(frozen=True, kw_only=True)
class Posting:
    began: float
    ended: float
    longest_wait_s: float
    accepted: dict[int, Mark]


@dataclass(frozen=True, kw_only=True)
class Flood:
    events_a_second: float
    longest_wait_s: float
    # Of its own events, how many the slowest poster had posted when the quickest was done.
    least_share: float
    # Subscribers that got exactly the accepted events, in order.
    whole_subscribers: int
    posters_in_order: bool


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.board", description=__doc__)
    parser.add_argument("--events", type=int, default=100_000, metavar="N", help="default: 100000")
    events = parser.parse_args().events
    with tempfile.TemporaryDirectory() as folder:
        found = flood(Path(folder, "board"), events)
        bare = _bare_inserts_a_second(Path(folder, "bare.db"), events)
    rows = [
        ("events a second", f"{found.events_a_second:,.0f}"),
        ("one process's bare SQLite inserts a second", f"{bare:,.0f}"),
        ("longest wait for a post", f"{found.longest_wait_s * 1000:.0f} ms"),
        ("the slowest poster's progress when the quickest ended", f"{found.least_share:.0%}"),
        ("subscribers with every event in order", f"{found.whole_subscribers} of {_SUBSCRIBERS}"),
        ("each poster's events in its own order", "yes" if found.posters_in_order else "NO"),
    ]
    print(table(rows))
    sys.exit(found.whole_subscribers < _SUBSCRIBERS or not found.posters_in_order)


def flood(folder: Path, events: int) -> Flood:
    """An error in any process, such as "database is locked", is raised here."""
    each = events // _POSTERS
    with (
        multiprocessing.Manager() as manager,
        ProcessPoolExecutor(_POSTERS + _SUBSCRIBERS) as pool,
    ):
        listening, ready = manager.Queue(), manager.Barrier(_POSTERS)
        following = [
            pool.submit(_follow, folder, f"reader {n}", each * _POSTERS, listening)
            for n in range(_SUBSCRIBERS)
        ]
        stalled, *_ = [listening.get(timeout=_PATIENCE_S) for _ in following]
        os.kill(stalled, signal.SIGSTOP)
        try:
            posting = [pool.submit(_post, folder, f"{n}", each, ready) for n in range(_POSTERS)]
            postings = [poster.result() for poster in posting]
        finally:
            os.kill(stalled, signal.SIGCONT)
        received = [follower.result() for follower in following]
    accepted = sorted(pair for posting in postings for pair in posting.accepted.items())
    first_to_end = min(max(posting.accepted) for posting in postings)
    span_s = max(p.ended for p in postings) - min(p.began for p in postings)
    return Flood(
        events_a_second=len(accepted) / span_s,
        longest_wait_s=max(posting.longest_wait_s for posting in postings),
        least_share=min(sum(seq <= first_to_end for seq in p.accepted) for p in postings) / each,
        whole_subscribers=received.count(accepted),
        posters_in_order=all(list(p.accepted) == sorted(p.accepted) for p in postings),
    )


def _post(folder: Path, name: str, count: int, ready: Barrier) -> Posting:
    accepted, longest_wait_s = {}, 0.0
    with Blackboard(folder) as board:
        ready.wait(_PATIENCE_S)
        began = before = time.monotonic()
        for number in range(count):
            event = board.post("FLOOD", {"number": number, "filler": _FILLER}, agent=name)
            accepted[event.seq] = (name, number)
            now = time.monotonic()
            longest_wait_s, before = max(longest_wait_s, now - before), now
    return Posting(began=began, ended=before, longest_wait_s=longest_wait_s, accepted=accepted)


def _follow(folder: Path, name: str, count: int, listening: Queue[int]) -> list[tuple[int, Mark]]:
    async def receive() -> None:
        with Blackboard(folder) as board:
            events = board.subscribe(name=name)
            # Said from the loop once it waits, so that posters wake it while it is stalled.
            asyncio.get_running_loop().call_later(0.1, listening.put, os.getpid())
            async for event in events:
                received.append((event.seq, (event.agent, event.data["number"])))
                if event.seq >= count:
                    return

    received: list[tuple[int, Mark]] = []
    asyncio.run(asyncio.wait_for(receive(), _PATIENCE_S))
    return received


def _bare_inserts_a_second(path: Path, count: int) -> float:
    """What this machine's SQLite can do at best, with the board's settings and no rival."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE rows (text);"
        )
        began = time.monotonic()
        for _ in range(count):
            connection.execute("INSERT INTO rows VALUES (?)", (_FILLER,))
        return count / (time.monotonic() - began)


if __name__ == "__main__":
    benchmark_main(main)
