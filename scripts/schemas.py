"""Writes docs/schemas from the models: `.venv/bin/python scripts/schemas.py`."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from blackboard import Event
from mouse.model import events
from mouse.model.feed import FeedUpdate
from mouse.model.report import Report, StatusReport

FOLDER = Path(__file__).parent.parent / "docs/schemas"

_DATA: dict[str, type[BaseModel]] = {
    events.FILE_CHANGED: events.FilesChanged,
    events.TEST_STARTED: events.RunStarted,
    events.TEST_FAILED: events.FailureSeen,
    events.TEST_RESULT: events.RunFinished,
    events.AGENT_STATUS: events.AgentStatus,
}
# Programs may have generated their types from these.
_PUBLISHED_NAMES = {"RunStarted": "WaveStarted", "RunFinished": "WaveResult"}


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def documents() -> dict[str, str]:
    """The text of each file, by name."""
    schemas = {
        "event": _event_schema(),
        "feed": FeedUpdate.model_json_schema(schema_generator=_Untitled),
        "report": Report.model_json_schema(schema_generator=_Untitled),
        "status": StatusReport.model_json_schema(schema_generator=_Untitled),
    }
    dialect = {"$schema": _Untitled.schema_dialect}
    return {f"{name}.json": _text(dialect | schema) for name, schema in schemas.items()}


def _text(schema: dict[str, Any]) -> str:
    text = json.dumps(schema, indent=2) + "\n"
    for name, published in _PUBLISHED_NAMES.items():
        text = text.replace(name, published)
    return text


def _event_schema() -> dict[str, Any]:
    references, definitions = models_json_schema(
        [(model, "validation") for model in _DATA.values()], schema_generator=_Untitled
    )
    cases = [
        {"if": _is_a(event_type), "then": {"properties": {"data": references[model, "validation"]}}}
        for event_type, model in _DATA.items()
    ]
    return Event.model_json_schema(schema_generator=_Untitled) | {"allOf": cases} | definitions


def _is_a(event_type: str) -> dict[str, Any]:
    # Others may post results and statuses of their own shape.
    poster = {} if event_type == events.FILE_CHANGED else {"agent": {"const": events.AGENT}}
    return {"properties": {"event_type": {"const": event_type}, **poster}}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in documents().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
