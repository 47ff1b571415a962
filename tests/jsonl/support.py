"""An orchestrator's side of a JSONL board."""

import fcntl
import json
from pathlib import Path
from typing import Any


def changed(file: str, seq: int = 1) -> bytes:
    entry = {"timestamp": "2026-01-05T09:30:00Z", "agent": "tank", "event_type": "FILE_CHANGED"}
    return json.dumps(entry | {"data": {"file": file}, "seq": seq}).encode()


def append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


def post(path: Path, file: str) -> None:
    with path.open("a+b") as board:
        fcntl.flock(board, fcntl.LOCK_EX)
        board.seek(0)
        seqs = [json.loads(line)["seq"] for line in board]
        board.write(changed(file, max(seqs, default=0) + 1) + b"\n")


def entries(path: Path) -> list[dict[str, Any]]:
    """Fails on a bad line, as the orchestrator's readers do."""
    whole = path.read_text("ascii").split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in whole]
