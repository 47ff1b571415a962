"""What `mouse explain` answers."""

from typing import Any

from mouse.model.report import Failure, Shape


class Explanation(Shape):
    model: str | None  # None if no model answered
    diagnosis_summary: str | None
    failures: list[Failure]
    groups: list[list[str]]  # the ids of tests that fail for one cause
    warnings: list[str]


class Preview(Shape):
    url: str | None = None
    sends_key: bool = False
    requests: list[dict[str, Any]]
    warnings: list[str]
