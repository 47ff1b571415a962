import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from blackboard import Blackboard, BlackboardError, Event
from blackboard.events import MAX_EVENT_BYTES, MAX_NESTING
from blackboard.log import Retention
from tests.board.support import board_folder, seqs, take

TEXT = st.text() | st.sampled_from(["\0", "\ud800", "\\\udc80", "a\udcff\n"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=8,
)


def nested(depth: int) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for _ in range(depth - 1):
        data = {"inner": data}
    return data


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.dictionaries(TEXT, VALUES, max_size=3), agent=TEXT.filter(bool))
@example(data={"\udc80\0": "\ud800"}, agent="\udcff\0")
@example(data=nested(MAX_NESTING), agent="deep")
def test_any_json_comes_back_unchanged(board: Blackboard, data: dict[str, Any], agent: str) -> None:
    posted = board.post("NOTE", data, agent=agent)
    assert (posted.data, posted.agent) == (data, agent)
    assert board.read(last=1) == [posted]
    assert Event(**json.loads(posted.to_json().encode())) == posted


def test_read_selects(board: Blackboard) -> None:
    for event_type in "ABCAB":
        board.post(event_type)
    assert seqs(board.read()) == [1, 2, 3, 4, 5]
    assert seqs(board.read("A", "C", after=1)) == [3, 4]
    assert seqs(board.read("A", "C", last=2)) == [3, 4]
    assert board.read(last=0) == board.read(after=10**30) == []
    assert board.last_seq() == 5


@pytest.mark.parametrize(
    ("event_type", "data", "cause"),
    [
        ("lower", {}, "not an event type"),
        ("A\n", {}, "not an event type"),
        ("A", [], "JSON object"),
        ("A", {"x": float("nan")}, "not JSON"),
        ("A", {"x": Path()}, "not JSON"),
        ("A", {"x": "é" * (MAX_EVENT_BYTES // 2)}, "1 MiB"),
        ("A", nested(MAX_NESTING + 1), "nested"),
    ],
)
def test_bad_post_stores_nothing(board: Blackboard, event_type: str, data: Any, cause: str) -> None:
    with pytest.raises(BlackboardError, match=cause):
        board.post(event_type, data)
    assert board.post("GOOD").seq == 1


def test_event_just_under_the_limit(board: Blackboard) -> None:
    event = board.post("A", {"x": "x" * (MAX_EVENT_BYTES - 200)})
    assert MAX_EVENT_BYTES - 200 < len(event.to_json()) <= MAX_EVENT_BYTES


def test_threads_share_a_board(board: Blackboard) -> None:
    with ThreadPoolExecutor(4) as pool:
        posted = list(pool.map(lambda number: board.post("A", {"n": number}), range(200)))
    assert sorted(posted, key=lambda event: event.seq) == board.read()
    assert sorted(seqs(posted)) == list(range(1, 201))


def test_file_stays_bounded(tmp_path: Path) -> None:
    limit = 200_000
    with Blackboard(tmp_path, retention=Retention(max_bytes=limit)) as board:
        for number in range(2000):
            board.post("A", {"x": "x" * (number * 37 % 5000)})
        kept = seqs(board.read())
    assert len(kept) > 50
    assert kept == list(range(kept[0], 2001))
    assert (tmp_path / "events.db").stat().st_size < 2 * limit


def test_old_events_go_and_their_numbers_are_not_reused(board: Blackboard, project: Path) -> None:
    for _ in range(3):
        board.post("OLD")
    with closing(sqlite3.connect(board_folder(project) / "events.db")) as connection, connection:
        connection.execute("UPDATE events SET posted_ms = posted_ms - 8 * 24 * 3600 * 1000")
    with Blackboard.of(project) as later:
        new = later.post("NEW")
    assert new.seq == 4
    assert board.read() == board.read(after=3) == board.read(after=1, last=1) == [new]
    gap, event = board.read("NEW", after=1)
    assert (gap.event_type, gap.data, event) == ("BOARD_GAP", {"first_seq": 2, "last_seq": 3}, new)


def test_deleted_board_is_not_posted_to_in_silence(board: Blackboard, project: Path) -> None:
    shutil.rmtree(board_folder(project))
    with Blackboard.of(project), pytest.raises(BlackboardError, match="deleted"):
        board.post("A")


def test_first_format_still_opens(tmp_path: Path) -> None:
    shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "board")
    with Blackboard(tmp_path / "board") as board:
        (event,) = take(board.subscribe(name="reader"), 1)
        assert (event.seq, event.agent, event.data) == (2, "editor", {"file": "café.py"})
        assert board.post("A").seq == 3
