"""`mouse wait` beside a running daemon, without the option parser, which is half of its start."""

import re
import sys
import time
from pathlib import Path
from typing import Any

from mouse.daemon.client import Client

_USUAL_FLAGS = r"(?: (--json)| (--fail-fast)| --(likely|full)| --timeout[ =]([0-9]{1,9}))"


def ask_for_verdict(
    client: Client, depth: str, *, as_json: bool, fail_fast: bool
) -> dict[str, Any] | None:
    """None if the daemon stops first. Raises TimeoutError."""
    daemon = client.ask("ping") or {}
    if daemon.get("is_paused"):
        print("Mouse is paused, and runs nothing until `mouse resume`.", file=sys.stderr)
    elif daemon.get("is_suspended"):
        print("Mouse is paused until a debugger or a run in a terminal ends.", file=sys.stderr)
    answer = client.ask("wait", depth=depth, json=as_json, fail_fast=fail_fast)
    return answer and for_its_reader(answer)


def for_its_reader(answer: dict[str, Any]) -> dict[str, Any]:
    """Away from a terminal it is probably a hook, whose every character an agent must read."""
    if answer.get("concise") and not sys.stdout.isatty():
        return answer | {"text": answer["concise"]}
    return answer


def wait_if_running(root: Path, flags: list[str]) -> list[str]:
    """Exits with the daemon's answer. Otherwise it returns flags to add for the whole command."""
    usual = re.fullmatch(f"{_USUAL_FLAGS}*", "".join(f" {flag}" for flag in flags))
    is_ambiguous = {"--likely", "--full"} <= set(flags) or any(" " in flag for flag in flags)
    client = Client(root)
    if not usual or is_ambiguous or client.pid is None:
        return []
    as_json, fail_fast, depth, timeout_s = usual.groups()
    client.deadline = time.monotonic() + int(timeout_s) if timeout_s else None
    try:
        answer = ask_for_verdict(
            client, depth or "settled", as_json=bool(as_json), fail_fast=bool(fail_fast)
        )
    except TimeoutError:
        return ["--unanswered=late"]
    if not answer:
        return ["--unanswered=stopped"]
    print(answer["text"], flush=True)
    sys.exit(answer["exit_code"])
