"""The last status worked out with no daemon, good for as long as nothing that it rests on moves.

Working one out takes the whole engine's imports; checking this takes a `stat` for each file.
"""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from blackboard.location import state_dir
from mouse.daemon.client import Client

_NAME = "status.memo"
_SECOND_NS = 10**9
_FINE_TICK_NS = 20_000_000

Stamps = dict[str, list[int]]


def stamps_of(paths: Iterable[str]) -> Stamps:
    stamps: Stamps = {}
    for path in paths:
        try:
            status = os.stat(path)
            stamps[path] = [status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino]
        except OSError:
            stamps[path] = []
    return stamps


def ready_status(root: Path, *, as_json: bool) -> dict[str, Any] | None:
    """The daemon's, or the remembered one."""
    return Client(root).ask("status", json=as_json) or recall(state_dir(root), as_json=as_json)


def short_of(answer: dict[str, Any]) -> str:
    """A daemon that was started before an upgrade may give only the exit code to go by."""
    return str(answer.get("short") or ("PASS", "FAIL", "ERROR", "UNKNOWN")[answer["exit_code"]])


def recall(state: Path, *, as_json: bool) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, KeyError):
        memo = json.loads((state / _NAME).read_bytes())
        if memo["key"] == _key(as_json) and stamps_of(memo["stamps"]) == memo["stamps"]:
            return dict(memo["answer"])
    return None


def keep(
    state: Path, answer: dict[str, Any], stamps: Stamps, began_ns: int, *, as_json: bool
) -> None:
    """`stamps` were taken after the answer was worked out, which began at `began_ns`."""
    # A second write within one tick of the file system's clock would leave a stamp as it is.
    changed = (stamp[0] for stamp in stamps.values() if stamp)
    if all(
        at + (_FINE_TICK_NS if at % _SECOND_NS else 2 * _SECOND_NS) < began_ns for at in changed
    ):
        with suppress(OSError):
            draft = state / f"{_NAME}.{time.monotonic_ns()}"
            draft.write_text(json.dumps({"key": _key(as_json), "stamps": stamps, "answer": answer}))
            draft.replace(state / _NAME)


def _key(as_json: bool) -> list[object]:
    settings = sorted(
        f"{name}={value}" for name, value in os.environ.items() if name.startswith("MOUSE_")
    )
    return [as_json, settings, stamps_of([__file__])]
