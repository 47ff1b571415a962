"""What a message means: a whole event, or only its data, as people type it."""

import json
import os
from typing import Any, NamedTuple

from blackboard.errors import InvalidEventError
from blackboard.events import Event

_UNNAMED_AGENT = "mqtt"


class Foreign(NamedTuple):
    """Unchecked: the board does that."""

    data: Any
    agent: Any
    event_id: Any


def read_payload(event_type: str, payload: bytes | bytearray) -> Foreign:
    try:
        found = json.loads(payload.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InvalidEventError(
            f"it is not JSON ({error})", hint='write it like {"file": "src/cart.py"}'
        ) from error
    envelope = found if _is_whole_event(found) else {"data": found}
    if envelope.get("event_type", event_type) != event_type:
        raise InvalidEventError("its event_type is not the topic's", hint="make them the same")
    return Foreign(
        data=envelope["data"],
        agent=envelope.get("agent") or _UNNAMED_AGENT,
        event_id=envelope.get("id") or os.urandom(16).hex(),
    )


def _is_whole_event(found: object) -> bool:
    return (
        isinstance(found, dict)
        and "data" in found
        and ("event_type" in found or found.keys() <= Event.model_fields.keys())
    )
