"""What the daemon tells a live view. It is private to one release, unlike events."""

from typing import Literal

from pydantic import Field

from mouse.model.report import Failure, Shape, StatusReport

SuiteState = Literal["queued", "running", "ended"]


class SuiteProgress(Shape):
    name: str
    state: SuiteState
    done: int = 0
    failed: int = 0
    total: int = 0  # as many as there were last time; 0 if it has never run
    elapsed_ms: int = 0
    left_ms: int | None = None


class ViewUpdate(Shape):
    report: StatusReport | None = None  # None if it is as in the previous update
    suites: list[SuiteProgress] = Field(default_factory=list)  # of the run under way
    failures: list[Failure] = Field(default_factory=list)  # seen in it, and not yet confirmed
    waiting_for: str | None = None  # a suite that another process is running
    is_bus_only: bool = False
    is_staying: bool = True  # the daemon will outlive the view that started it
