"""A bridge to a file with one event on each line."""

import asyncio
import hashlib
import json
import os
import re
from collections.abc import Callable
from contextlib import aclosing, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from blackboard.board import Blackboard
from blackboard.bridged_paths import BridgedPaths
from blackboard.bridges.crossing import Crossing
from blackboard.bridges.jsonl_tail import Cursor, Line, Tail, parse
from blackboard.bridges.jsonl_writer import Outage, Writer
from blackboard.database import explained_errors
from blackboard.errors import BlackboardError, InvalidEventError
from blackboard.events import DEFAULT_AGENT, Event, too_large

# An event's line, but for its `timestamp` and `seq`; None to write none.
Wording = Callable[[Event], dict[str, Any] | None]

_POLL_S = 0.05
_WARNINGS_PER_READ = 5
_BOARDS_ID = re.compile("[0-9a-f]{32}")


def in_full(event: Event) -> dict[str, Any]:
    """With its `id`, by which any board knows an event that it already has."""
    fields = {"agent": event.agent.lower(), "event_type": event.event_type, "data": event.data}
    return fields | {"id": event.id}


def mark_start(board: Blackboard, path: Path) -> None:
    """Lines added from now on will come in, however late the bridge starts."""
    with explained_errors(board.folder):
        BridgedPaths(board.folder.parent).add(path)
        if _load(store := _store_of(board, path)) is None:
            with suppress(OSError), closing(Tail(path, None)) as tail:
                _save(store, tail.cursor)


async def carry(crossing: Crossing, path: Path, wording: Wording = in_full) -> None:
    """Runs until it is cancelled."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise BlackboardError(
            f"cannot keep events in {path}", hint="name a plain file, in a folder that exists"
        )
    mark_start(crossing.board, path)
    crossing.say(f"joined {path}")
    writer = Writer(path, crossing.say)
    ways = [
        _bring_in(crossing, path),
        _send_out(crossing, writer, wording),
        writer.repeat_when_due(),
    ]
    tasks = [asyncio.create_task(way) for way in ways]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _send_out(crossing: Crossing, writer: Writer, wording: Wording) -> None:
    def no_change_since(event: Event) -> bool:
        return not crossing.board.read("FILE_CHANGED", after=event.seq, last=1)

    async with aclosing(crossing.outgoing()) as batches:
        async for batch in batches:
            for event in batch:
                if fields := wording(event):
                    await writer.write(fields, partial(no_change_since, event))
                    crossing.sent(event)


async def _bring_in(crossing: Crossing, path: Path) -> None:
    store, outage = _store_of(crossing.board, path), Outage(crossing.say, f"read {path}")
    with closing(Tail(path, _load(store) or Cursor.at_start())) as tail:
        while True:
            lines = None
            with outage.tolerated():
                lines = tail.read()
            if lines is not None:
                await _admit_all(crossing, lines)
                with explained_errors(store):
                    _save(store, tail.cursor)
            await asyncio.sleep(_POLL_S if lines is None else 0)


async def _admit_all(crossing: Crossing, lines: list[Line]) -> None:
    skipped = 0
    for line in lines:
        try:
            _admit(crossing, line)
        except InvalidEventError as error:
            skipped += 1
            if skipped <= _WARNINGS_PER_READ:
                crossing.say(f"skipped a malformed line at byte {line.offset}: {error}")
        await asyncio.sleep(0)
    if skipped > _WARNINGS_PER_READ:
        crossing.say(f"skipped {skipped - _WARNINGS_PER_READ} more malformed lines")


def _admit(crossing: Crossing, line: Line) -> None:
    if line.text is None:
        raise too_large()
    if not line.text.strip():
        return
    fields = parse(line.text) or {}
    if not isinstance(event_type := fields.get("event_type"), str):
        raise InvalidEventError("it is not a JSON object with an event_type")
    given = fields.get("id")
    crossing.take(
        event_type,
        fields.get("data", {}),
        agent=fields.get("agent") or DEFAULT_AGENT,
        event_id=given if isinstance(given, str) and _BOARDS_ID.fullmatch(given) else line.id,
    )


def _store_of(board: Blackboard, path: Path) -> Path:
    return board.folder / "bridges" / f"{hashlib.sha256(bytes(path)).hexdigest()[:32]}.cursor"


def _load(store: Path) -> Cursor | None:
    try:
        return Cursor(*json.loads(store.read_bytes()))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        return Cursor.at_start()  # Emptied by a power cut. Repeating is safe; skipping is not.


def _save(store: Path, cursor: Cursor) -> None:
    store.parent.mkdir(mode=0o700, exist_ok=True)
    draft = store.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(cursor))
    draft.replace(store)
