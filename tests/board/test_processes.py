import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks.board import flood
from blackboard import Blackboard
from tests.board.support import board_folder, python, seqs

POSTER = """
import sys
from blackboard import Blackboard
board = Blackboard.of(sys.argv[1])
for number in range(int(sys.argv[3])):
    print(board.post("A", {"n": number}, agent=sys.argv[2]).seq, flush=True)
"""
SUBSCRIBER = """
import asyncio, sys
from blackboard import Blackboard
async def follow():
    async for event in Blackboard.of(sys.argv[1]).subscribe(name="stalled", after=0):
        print(event.seq, flush=True)
asyncio.run(follow())
"""


def test_posters_race_past_a_stalled_subscriber(tmp_path: Path) -> None:
    found = flood(tmp_path / "board", events=1200)
    assert found.whole_subscribers == 3
    assert found.posters_in_order


def test_killed_posters_lose_no_accepted_event(board: Blackboard, project: Path) -> None:
    accepted = set()
    for posts in (1, 20, 70):
        with python(POSTER, project, "doomed", 10**6) as poster:
            accepted |= {int(poster.stdout.readline()) for _ in range(posts)}
    last = board.post("AFTER").seq
    assert max(accepted) < last
    assert seqs(board.read()) == list(range(1, last + 1))
    with closing(sqlite3.connect(board_folder(project) / "events.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_killed_subscribers_socket_is_removed(board: Blackboard, project: Path) -> None:
    wake_folder = board_folder(project) / "wake"
    board.post("A")
    with python(SUBSCRIBER, project) as subscriber:
        assert subscriber.stdout.readline() == b"1\n"
    assert any(wake_folder.iterdir())
    board.post("A")
    assert not any(wake_folder.iterdir())
