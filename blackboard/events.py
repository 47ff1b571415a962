"""What an event is, and what may be posted."""

import json
import re
import reprlib
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, field_serializer

from blackboard.errors import InvalidEventError

MAX_EVENT_BYTES = 1024 * 1024
MAX_NESTING = 100
DEFAULT_AGENT = "anonymous"
BOARD_GAP = "BOARD_GAP"

# Room in an event's JSON line for `seq`, `id`, `timestamp` and the fields' names.
_ENVELOPE_BYTES = 128
_EVENT_TYPE = re.compile(r"[A-Z][A-Z0-9_]{0,99}")
_GAP_ID_PREFIX = "gap-"
_MAX_ID_CHARS = 200


class Event(BaseModel):
    """One fact on a board."""

    model_config = ConfigDict(frozen=True)

    seq: int
    id: str
    timestamp: datetime
    agent: str
    event_type: str
    data: dict[str, Any]

    @field_serializer("timestamp", when_used="json")
    def _serialize_timestamp(self, timestamp: datetime) -> str:
        return _format_time(timestamp)

    def to_json(self) -> str:
        """One line of JSON. Unlike `model_dump_json`, it copes with lone surrogates."""
        return _encode({**dict(self), "timestamp": _format_time(self.timestamp)}).decode()


def gap_notice(first_seq: int, last_seq: int) -> Event:
    """Stands in for pruned events. It has the last one's `seq`, so resuming from it works."""
    return Event(
        seq=last_seq,
        id=f"{_GAP_ID_PREFIX}{first_seq}-{last_seq}",
        timestamp=datetime.now(UTC),
        agent="blackboard",
        event_type=BOARD_GAP,
        data={"first_seq": first_seq, "last_seq": last_seq},
    )


def is_gap_notice(event: Event) -> bool:
    """Whether the board made this event. Anyone may post one with the same type."""
    return event.id.startswith(_GAP_ID_PREFIX)


def check_event_type(event_type: object) -> None:
    if not isinstance(event_type, str) or not _EVENT_TYPE.fullmatch(event_type):
        raise InvalidEventError(
            f"{reprlib.repr(event_type)} is not an event type",
            hint="use up to 100 capitals, digits and underscores, as in FILE_CHANGED",
        )


def check_foreign_id(event_id: object) -> str:
    if (
        not isinstance(event_id, str)
        or not (0 < len(event_id) <= _MAX_ID_CHARS and event_id.isprintable())
        or event_id.startswith(_GAP_ID_PREFIX)
    ):
        raise InvalidEventError(
            f"{reprlib.repr(event_id)} is not an event's id",
            hint=f"use up to {_MAX_ID_CHARS} printable characters, not starting {_GAP_ID_PREFIX!r}",
        )
    return event_id


def encode_payload(event_type: str, agent: object, data: object) -> bytes:
    """Check a post, and give its agent and data as JSON."""
    check_event_type(event_type)
    if not isinstance(agent, str) or not agent:
        raise InvalidEventError("the agent has no name", hint="give one, such as 'editor'")
    if not isinstance(data, Mapping):
        raise InvalidEventError(
            f"an event's data is a JSON object, not {reprlib.repr(data)}",
            hint='write it like {"file": "src/cart.py"}',
        )
    fields = dict(data)
    try:
        payload = _encode({"agent": agent, "data": fields})
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidEventError(
            f"the event's data is not JSON ({error})",
            hint="use only text, finite numbers, booleans, null, lists and objects",
        ) from error
    if len(payload) + len(event_type) + _ENVELOPE_BYTES > MAX_EVENT_BYTES:
        raise too_large()
    # What only just fits the poster's stack would overflow a reader's, on every attempt.
    if payload.count(b"{") + payload.count(b"[") > MAX_NESTING and _nesting(fields) > MAX_NESTING:
        raise InvalidEventError(
            f"the event's data is nested over {MAX_NESTING} deep", hint="flatten it"
        )
    return payload


def too_large() -> InvalidEventError:
    return InvalidEventError(
        "the event is over the limit of 1 MiB", hint="put the bulk in a file and post its name"
    )


def _nesting(data: dict[Any, Any]) -> int:
    depth = 0
    containers: list[Any] = [data]
    while containers:
        depth += 1
        containers = [
            child
            for container in containers
            for child in (container.values() if isinstance(container, dict) else container)
            if isinstance(child, (dict, list, tuple))
        ]
    return depth


def _encode(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # File names that are not UTF-8 hold lone surrogates. Python's escape for one is JSON's too.
    return text.encode("utf-8", "backslashreplace")


def _format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
