import asyncio
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from blackboard import Blackboard, Event
from blackboard.log import Retention
from tests.board.support import board_folder, finish, seqs, take


@pytest.mark.parametrize("name", [None, "../new réader"])
def test_starts_when_called(board: Blackboard, name: str | None) -> None:
    board.post("A")
    subscription = board.subscribe("A", name=name)
    board.post("B")
    board.post("A")
    assert seqs(take(subscription, 1)) == [3]


def test_name_resumes_at_the_unacknowledged_event(board: Blackboard) -> None:
    board.subscribe(name="reader")
    for _ in range(4):
        board.post("A")
    assert seqs(take(board.subscribe(name="reader"), 3)) == [1, 2, 3]
    assert seqs(take(board.subscribe(name="reader", after=0), 2)) == [3, 4]
    assert seqs(take(board.subscribe(name="other", after=1), 1)) == [2]


@pytest.mark.parametrize("content", ["", "99"])
def test_impossible_bookmark_repeats_events(board: Blackboard, project: Path, content: str) -> None:
    board.post("A")
    board.subscribe(name="reader")
    (bookmark,) = (board_folder(project) / "subscribers").iterdir()
    bookmark.write_text(content)
    assert seqs(take(board.subscribe(name="reader"), 1)) == [1]


def test_woken_after_a_cancelled_wait(board: Blackboard) -> None:
    async def scenario() -> Event:
        subscription = board.subscribe()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(subscription), 0.01)
        asyncio.get_running_loop().call_later(0.01, board.post, "A")
        return await anext(subscription)

    assert finish(scenario()).seq == 1


def test_recheck_finds_an_unannounced_event(
    board: Blackboard, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("blackboard.subscription.RECHECK_INTERVAL_S", 0.05)
    monkeypatch.setattr("blackboard.wakeup.wake_all", lambda folder: None)

    async def scenario() -> Event:
        asyncio.get_running_loop().call_later(0.01, board.post, "A")
        return await anext(board.subscribe())

    assert finish(scenario()).seq == 1


def test_the_end_of_a_flood_needs_no_recheck(
    board: Blackboard, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("blackboard.subscription.RECHECK_INTERVAL_S", 3600)
    monkeypatch.setattr("blackboard.wakeup.FLOOD_WINDOW_S", 0.3)
    monkeypatch.setattr("blackboard.subscription.FLOOD_EVENTS", 1000)

    async def scenario() -> list[int]:
        subscription, received = board.subscribe(), []
        for _ in range(12):  # The last few find the reader waiting, and do not wake it.
            asyncio.get_running_loop().call_later(0.002, board.post, "A")
            received.append((await anext(subscription)).seq)
        return received

    assert finish(scenario()) == list(range(1, 13))


@pytest.mark.parametrize("closed", ["board", "subscription"])
def test_closing_ends_a_wait(board: Blackboard, project: Path, closed: str) -> None:
    wake_folder = board_folder(project) / "wake"

    async def scenario() -> Event | None:
        subscription = board.subscribe()
        waiting = asyncio.ensure_future(anext(subscription, None))
        while not any(wake_folder.iterdir()):
            await asyncio.sleep(0)
        if closed == "board":
            board.close()
        else:
            await subscription.aclose()
        return await waiting

    assert finish(scenario()) is None
    assert not any(wake_folder.iterdir())


def test_pruning_what_was_passed_over_is_no_gap(tmp_path: Path) -> None:
    with Blackboard(tmp_path, retention=Retention(max_bytes=1000)) as board:
        subscription = board.subscribe("WANTED", name="reader")
        for _ in range(50):
            board.post("OTHER")
            assert subscription.next_nowait() is None
        wanted = board.post("WANTED")
        assert board.subscribe("WANTED", name="reader").next_nowait() == wanted


def test_gap_passes_any_filter_and_is_told_until_acknowledged(tmp_path: Path) -> None:
    with Blackboard(tmp_path, retention=Retention(max_bytes=1000)) as board:
        board.subscribe(name="reader")
        for _ in range(50):
            board.post("OTHER")
        lost = {"first_seq": 1, "last_seq": board.read()[0].seq - 1}
        for _ in range(2):
            subscription = board.subscribe("WANTED", name="reader")
            (gap,) = take(subscription, 1)
            assert (gap.event_type, gap.data) == ("BOARD_GAP", lost)
        assert subscription.next_nowait() is None
        assert board.subscribe("WANTED", name="reader").next_nowait() is None


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(st.sampled_from(["post", "flood", "take", "restart"]), min_size=5, max_size=30))
def test_every_event_is_delivered_or_named_in_a_gap(steps: list[str]) -> None:
    covered = 0

    def record(event: Event) -> None:
        nonlocal covered
        assert event.data.get("first_seq", event.seq) <= covered + 1
        assert event.seq >= covered
        covered = event.seq

    with (
        TemporaryDirectory() as folder,
        closing(Blackboard(Path(folder), retention=Retention(max_bytes=600))) as board,
    ):
        subscription = board.subscribe(name="reader")
        for step in steps:
            for _ in range({"post": 1, "flood": 8}.get(step, 0)):
                board.post("A")
            if step == "restart":
                subscription = board.subscribe(name="reader")
            if step == "take" and (event := subscription.next_nowait()):
                record(event)
        for event in iter(subscription.next_nowait, None):
            record(event)
        assert covered == board.last_seq()
