"""The state folder, its stores and the daemon, looked at without making or repairing anything."""

import json
import os
import shutil
import socket
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from blackboard import platforms
from blackboard.database import explained_errors, known_version
from blackboard.errors import CorruptStoreError
from blackboard.location import socket_address, state_path
from blackboard.log import MIGRATIONS
from blackboard.privacy import check_owner
from mouse.daemon import instance_lock
from mouse.daemon.client import request_line
from mouse.doctor.checks import Check
from mouse.model.records import SuiteState
from mouse.service.installation import Service
from mouse.store.schema import STATE_MIGRATIONS

ANSWER_PATIENCE_S = 10.0

_MIB = 1024 * 1024
_LEAST_ROOM_BYTES = 16 * _MIB


def folder(root: Path) -> Iterator[Check]:
    state = state_path(root)
    check_owner(state)
    nearest = next(path for path in (state, *state.parents) if os.path.lexists(path))
    elsewhere = "set XDG_STATE_HOME to another folder"
    if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)):
        finding = f"{nearest} is not a folder that you can write to"
        yield Check("state folder", "fault", finding, f"make it one, or {elsewhere}")
    elif (room := shutil.disk_usage(nearest).free) < _LEAST_ROOM_BYTES:
        finding = f"{state} has only {room // _MIB} MiB of room"
        yield Check("state folder", "fault", finding, f"free some, or {elsewhere}")
    elif platforms.is_shared(
        kind := platforms.file_system_of(nearest.resolve(), platforms.mounts())
    ):
        finding = f"{state} is on a {kind} mount, which is slow, and which no two hosts can share"
        yield Check("state folder", "warning", finding, "set XDG_STATE_HOME to a local folder")
    else:
        yield Check("state folder", "ok", f"{state}{'' if nearest == state else ' (not made yet)'}")


def results(root: Path) -> Iterator[Check]:
    yield _store("results", state_path(root) / "state.db", len(STATE_MIGRATIONS))


def board(root: Path) -> Iterator[Check]:
    yield _store("board", state_path(root) / "board/events.db", len(MIGRATIONS))


def daemon(root: Path) -> Iterator[Check]:
    state = state_path(root)
    pid = instance_lock.holder(state) if os.path.isdir(state) else None
    if pid is None and os.path.exists(state / instance_lock.SOCKET_NAME):
        fix = f"see {state / instance_lock.LOG_NAME}, then `mouse start`"
        yield Check("daemon", "warning", "not running: the last one died or was killed", fix)
    elif pid is None:
        yield Check("daemon", "ok", "not running")
    elif (described := _status_of_daemon(state)) is None:
        fix = "if it is not just starting, `mouse restart`"
        yield Check("daemon", "fault", f"pid {pid} does not answer", fix)
    else:
        yield Check("daemon", "ok", f"running (pid {pid}), {described['activity']}")
        for note in described.get("notes", []):
            fix = "verdicts are only slower; remove the cause, then `mouse restart`"
            yield Check("daemon", "warning", note, fix)


def service(root: Path) -> Iterator[Check]:
    unit = Service(root)
    if not os.path.exists(unit.unit_file):
        return
    if os.path.exists(unit.environment_file):
        yield Check("service", "ok", f"installed as {unit.name}")
    else:
        finding = f"{unit.name} cannot start without {unit.environment_file}"
        yield Check("service", "fault", finding, "run `mouse service install` again")


def last_collection(root: Path, suite: str) -> tuple[set[str], bool]:
    """The files of its last known tests, and whether its last run found none."""
    path = state_path(root) / "state.db"
    # `results` reports a store that cannot be read.
    with suppress(sqlite3.Error, ValueError), _read_only(path) as connection:
        files = connection.execute("SELECT DISTINCT file FROM records WHERE suite = ?", [suite])
        tested = {file for (file,) in files}
        for (text,) in connection.execute("SELECT state FROM suites WHERE name = ?", [suite]):
            errors = SuiteState.model_validate_json(text).errors
            return tested, any(f"{suite} has no tests" in error.message for error in errors)
    return set(), False


def _read_only(path: Path) -> closing[sqlite3.Connection]:
    # Even to read, SQLite would make a log file beside a database that has none.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "mode=ro&immutable=1"
    return closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True))


def _store(subject: str, path: Path, newest: int) -> Check:
    if not os.path.exists(path):
        return Check(subject, "ok", "nothing stored yet")
    with explained_errors(path), _read_only(path) as connection:
        known_version(connection, path, newest)
        if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise CorruptStoreError(f"{path} is damaged", hint="move it away to start afresh")
    if not os.access(path, os.W_OK):
        return Check(subject, "fault", f"you cannot write to {path}", "make it yours again")
    return Check(subject, "ok", "intact")


def _status_of_daemon(state: Path) -> dict[str, Any] | None:
    """Not by `Client`, which waits for as long as the daemon lives."""
    try:
        with (
            socket.socket(socket.AF_UNIX) as link,
            socket_address(state / instance_lock.SOCKET_NAME) as address,
        ):
            link.settimeout(ANSWER_PATIENCE_S)
            link.connect(address)
            link.sendall(request_line("status", json=True))
            reply = json.loads(b"".join(iter(partial(link.recv, _MIB), b"")))
    except (OSError, ValueError):
        return None
    described: dict[str, Any] = json.loads(reply["text"])["daemon"]
    return described
