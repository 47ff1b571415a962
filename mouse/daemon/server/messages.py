"""What the control socket takes and gives: one JSON line in, one document out."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from mouse.engine.results.status import exit_code
from mouse.model.errors import MouseError
from mouse.model.report import DaemonState, RunError, StatusReport, Verified
from mouse.present.short import short_status
from mouse.present.text import concise_text, rendered

Reply = dict[str, Any]

RESTARTS_ITSELF = {"renews_itself": True}  # after an upgrade, as every reply says


class Request(BaseModel):
    """`follow`, `feed`, `own` and `suspend` stay open.

    On `follow` and `feed`, updates go out and commands come in. `own` is silent, and only ties the
    daemon to the process that started it. `suspend` sends a line once nothing runs, and lasts
    until its caller has gone.
    """

    command: Literal[
        "ping",
        "status",
        "wait",
        "pause",
        "resume",
        "stay",
        "run_all",
        "run_failing",
        "follow",
        "own",
        "feed",
        "suspend",
        "focus",
        "functions",
        "refresh",
    ]
    as_json: bool = Field(default=False, alias="json")
    depth: Verified = "settled"
    fail_fast: bool = False
    timeout: float | None = None
    patience_s: float | None = None
    owner_of: int | None = None  # the pid of the daemon that the caller started
    names: list[str] | None = None  # for `focus`; None leaves it as it is
    path: str = ""  # the caller's folder for `focus`, and a file of the project for `functions`


def parse(line: bytes) -> Request:
    try:
        return Request.model_validate_json(line)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "JSON"
        raise MouseError(
            f"the daemon does not understand this request's {field}",
            hint="if Mouse was upgraded, `mouse restart` it",
        ) from None


def line_of(update: BaseModel) -> bytes:
    return json.dumps(update.model_dump(mode="json")).encode() + b"\n"


def status_reply(report: StatusReport, *, as_json: bool, depth: Verified = "settled") -> Reply:
    return {
        "exit_code": exit_code(report, depth=depth),
        "text": rendered(report, as_json=as_json),
        "short": short_status(report),
        "concise": None if as_json else concise_text(report),
    }


def error_report(root: Path, error: MouseError, activity: str) -> StatusReport:
    report = StatusReport(run_id=None, root=str(root), status="error", errors=[RunError.of(error)])
    report.daemon = DaemonState(running=True, pid=os.getpid(), activity=activity)
    return report


def error_reply(root: Path, error: MouseError, activity: str, *, as_json: bool) -> Reply:
    return status_reply(error_report(root, error, activity), as_json=as_json) | RESTARTS_ITSELF
