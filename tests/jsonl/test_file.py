"""The bridge to a file, against what other writers do to that file."""

import asyncio
import fcntl
import json
import re
import resource
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest

from blackboard import Blackboard, BlackboardError
from blackboard.bridges import jsonl, jsonl_append, jsonl_writer
from blackboard.bridges.crossing import Crossing
from blackboard.bridges.jsonl_append import Appender
from blackboard.bridges.jsonl_tail import Tail
from tests.harness import PATIENCE_S
from tests.jsonl.support import append, changed, entries, post

NOTE = {"agent": "mouse", "event_type": "NOTE", "data": {"text": "é\n"}}


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "the bôard.jsonl"


@pytest.fixture
def board(tmp_path: Path) -> Iterator[Blackboard]:
    with Blackboard(tmp_path / "board") as opened:
        yield opened


@asynccontextmanager
async def bridged(board: Blackboard, path: Path) -> AsyncIterator[list[str]]:
    said: list[str] = []
    with Crossing(board, str(path), accept=(), say=said.append) as crossing:
        task = asyncio.create_task(jsonl.carry(crossing, path))
        await until(lambda: said)
        yield said
        assert task.cancel()
        await asyncio.wait([task])


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(PATIENCE_S):
        while not condition():
            await asyncio.sleep(0.005)


def files(board: Blackboard) -> list[str]:
    return [event.data["file"] for event in board.read("FILE_CHANGED")]


def drained(tail: Tail) -> list[bytes | None]:
    return [line.text for lines in iter(tail.read, None) for line in lines]


def test_lines_come_in_however_they_were_written(board: Blackboard, path: Path) -> None:
    async def scenario() -> list[str]:
        path.write_bytes(changed("old") + b"\n" + changed("begun")[:30])
        async with bridged(board, path) as said:
            append(path, changed("begun")[30:] + b"\n\n\xef\xbb\xbf" + changed("crlf") + b"\r\n")
            append(path, b'[1]\n\xff\n{"event_type": "FILE_CHANGED", "data": 3}\n')
            append(path, b'{"event_type": "HANDOFF"}\n' + changed("x" * 3_000_000) + b"\n")
            append(path, changed("y" * 200_000) + b"\n" + changed("unended"))
            await until(lambda: "unended" in files(board))
            append(path, b"\n" + changed("half")[:40])
            await asyncio.sleep(0.12)
            append(path, changed("half")[40:] + b"\n")
            await until(lambda: "half" in files(board))
        return said

    said = asyncio.run(scenario())
    assert files(board) == ["begun", "crlf", "y" * 200_000, "unended", "half"]
    assert [line.startswith("skipped a malformed line") for line in said[1:]] == [True] * 4


@pytest.mark.parametrize("is_down", [False, True])
@pytest.mark.parametrize("how", ["moved", "truncated", "deleted"])
def test_a_file_that_begins_again_and_grows_is_read_whole(
    path: Path, how: str, is_down: bool
) -> None:
    path.write_bytes(changed("a") + b"\n")
    tail = Tail(path, None)
    assert drained(tail) == []
    if is_down:
        tail.close()
        tail = Tail(path, tail.cursor)
    append(path, changed("late") + b"\n")
    if how == "moved":
        path.rename(path.with_name("archive"))
    elif how == "deleted":
        path.unlink()
    fresh = [changed(name) for name in "bcd"]
    path.write_bytes(b"\n".join([*fresh, b""]))
    with closing(tail):
        assert drained(tail) == [changed("late")] * (how != "truncated" and not is_down) + fresh


def test_a_restart_loses_and_repeats_nothing(board: Blackboard, path: Path) -> None:
    async def scenario() -> None:
        jsonl.mark_start(board, path)
        post(path, "before the bridge")
        [store] = board.folder.glob("bridges/*.cursor")
        async with bridged(board, path):
            await until(lambda: files(board))
        cursor = json.loads(store.read_text())
        with closing(Tail(path.with_name("none"), None)) as empty:  # as if killed before storing it
            store.write_text(json.dumps([*cursor[:2], 0, empty.cursor.anchor]))
        post(path, "while down")
        board.post("FILE_CHANGED", {"file": "own"}, agent="Editor")
        async with bridged(board, path):
            await until(lambda: len(entries(path)) == 3)
            post(path, "last")
            await until(lambda: "last" in files(board))

    asyncio.run(scenario())
    assert files(board) == ["before the bridge", "own", "while down", "last"]
    assert [(e["seq"], e["agent"]) for e in entries(path)][2:] == [(3, "editor"), (4, "tank")]


def test_a_write_waits_for_the_lock_and_follows_the_archiving(path: Path) -> None:
    async def scenario() -> None:
        path.write_bytes(changed("a", 7) + b"\n")
        with path.open("ab") as stalled:
            fcntl.flock(stalled, fcntl.LOCK_EX)
            writing = asyncio.create_task(Appender(path).append(NOTE))
            assert not (await asyncio.wait([writing], timeout=0.05))[0]
            path.rename(path.with_name("archive"))
        await writing

    asyncio.run(scenario())
    [entry] = entries(path)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", entry.pop("timestamp"))
    assert entry == NOTE | {"seq": 1}
    assert len(entries(path.with_name("archive"))) == 1


@pytest.mark.parametrize(
    "before",
    [
        changed("a", 7),
        changed("a" * 2_000_000, 7) + b"\r\n\r\n",
        changed("a", 7) + b'\nnonsense\n{"seq": "9"}\n',
        changed("a", 7) + b'\n{"abandoned',
    ],
    ids=["unended", "huge", "malformed", "abandoned"],
)
def test_a_line_stands_alone_and_follows_the_last_number(
    path: Path, before: bytes, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(jsonl_append, "ABANDONED_AFTER_S", 0.01)
    path.write_bytes(before)
    asyncio.run(Appender(path).append(NOTE))
    assert path.read_bytes().startswith(before)
    assert json.loads(path.read_bytes().splitlines()[-1])["seq"] == 8


def test_a_write_waits_for_a_half_written_line(path: Path) -> None:
    async def scenario() -> None:
        path.write_bytes(changed("a")[:20])
        writing = asyncio.create_task(Appender(path).append(NOTE))
        await asyncio.sleep(0)
        append(path, changed("a")[20:] + b"\n")
        await writing

    asyncio.run(scenario())
    assert [entry["seq"] for entry in entries(path)] == [1, 2]


def test_repeats_are_thinned_out_and_never_follow_news(
    path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    async def scenario() -> None:
        writer = jsonl_writer.Writer(path, print)
        for event_type, text in ["Aa", "Aa", "Aa", "Ab", "Ab", "Bc"]:
            await writer.write({"event_type": event_type, "data": text})
        await writer.write({"event_type": "B", "data": "c"}, still_holds=lambda: False)
        monkeypatch.setattr(jsonl_writer, "BETWEEN_REPEATS_S", 0.05)
        repeating = asyncio.create_task(writer.repeat_when_due())
        for _ in range(2):
            await writer.write({"event_type": "A", "data": "d"})
        await until(lambda: len(entries(path)) == 6)
        repeating.cancel()

    monkeypatch.setattr(jsonl_writer, "BETWEEN_REPEATS_S", 3600)
    asyncio.run(scenario())
    assert "".join(entry["data"] for entry in entries(path)) == "abbcdd"


def test_a_write_that_does_not_fit_leaves_nothing(path: Path) -> None:
    post(path, "a")
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 10, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            asyncio.run(Appender(path).append(NOTE))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == before


def test_a_file_without_its_folder_is_refused(board: Blackboard, path: Path) -> None:
    with (
        Crossing(board, "name", accept=(), say=print) as crossing,
        pytest.raises(BlackboardError, match="in a folder that exists"),
    ):
        asyncio.run(jsonl.carry(crossing, path / "inner.jsonl"))
