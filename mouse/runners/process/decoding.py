"""Checks what a probe or a `Reader` says against the protocol."""

from typing import Any, Generic, TypeVar, get_args

from pydantic import TypeAdapter
from pydantic_core import from_json

from mouse.runners.process.garbled import SYMPTOMS, VersionError
from mouse.runners.process.messages import VERSION, ProbeMessage, Sent

Decoded = TypeVar("Decoded")

_OPENING = b'{"protocol":'  # of every line that a probe writes


class Decoder(Generic[Decoded]):
    """For a union of typed dictionaries that differ in their `kind`. It raises `SYMPTOMS`."""

    def __init__(self, union: Any) -> None:
        self.shapes: dict[str, type] = {
            kind: shape
            for shape in get_args(union)
            for kind in get_args(shape.__annotations__["kind"])
        }
        # Built one by one: a run uses few kinds, and the whole union would slow its start.
        self._adapters: dict[str, TypeAdapter[Decoded]] = {}

    def unwrap(self, data: dict[str, Any]) -> Decoded:
        """A probe's message, which states its version."""
        if data.pop("protocol", None) != VERSION:
            raise VersionError
        return self.check(data)

    def check(self, data: dict[str, Any]) -> Decoded:
        if (adapter := self._adapters.get(kind := data["kind"])) is None:
            adapter = self._adapters[kind] = TypeAdapter(self.shapes[kind])
        message: Decoded = adapter.validator.validate_python(data, extra="forbid")
        return message


MESSAGES: Decoder[ProbeMessage] = Decoder(Sent)


def from_a_probe(line: bytes) -> ProbeMessage | None:
    """None for what a test wrote to the probe's descriptor."""
    try:
        data = from_json(line)
    except ValueError as error:
        return {"kind": "unreadable", "error": error} if line.startswith(_OPENING) else None
    if not (isinstance(data, dict) and ("protocol" in data or _has_a_known_kind(data))):
        return None
    try:
        return MESSAGES.unwrap(data)
    except SYMPTOMS as error:
        return {"kind": "unreadable", "error": error}


def from_a_reader(data: dict[str, Any]) -> ProbeMessage:
    """Its values come from a tool's output, so they may be anything."""
    try:
        return MESSAGES.check(data)
    except SYMPTOMS as error:
        return {"kind": "unreadable", "error": error}


def _has_a_known_kind(data: dict[str, Any]) -> bool:
    return isinstance(kind := data.get("kind"), str) and kind in MESSAGES.shapes
