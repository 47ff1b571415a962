"""Tells the state folder's errors from others, and fixes what can be fixed."""

import json
import sqlite3
import zlib
from pathlib import Path

from blackboard.database import explained_errors, file_lock, is_corruption
from blackboard.errors import (
    BlackboardError,
    CorruptStoreError,
    InvalidEventError,
    NewerFormatError,
)
from blackboard.salvage import Readers, is_damaged, is_log_damaged, replace_log, set_aside
from mouse.model.errors import DamageError, MachineError, MouseError
from mouse.store.room import FULL, drop_cut_bytecode, unusable, write_error
from mouse.store.schema import CACHE_MIGRATIONS, STATE_MIGRATIONS

_STATE_READERS: Readers = {
    "SELECT state FROM suites": json.loads,
    "SELECT used FROM usage": json.loads,
    "SELECT finding FROM records WHERE finding IS NOT NULL": json.loads,
    "SELECT whole FROM coverage WHERE whole IS NOT NULL": json.loads,
    "SELECT manners FROM flakes": json.loads,
    "SELECT path || digest || stamp FROM files": str,
    "SELECT key || test_id || file FROM records": str,
    "SELECT report FROM runs": zlib.decompress,
    "SELECT facts FROM suite_runs": zlib.decompress,
    "SELECT entries FROM suite_runs": zlib.decompress,
}
_CACHE_READERS: Readers = {
    "SELECT content FROM sources": zlib.decompress,
    "SELECT outline FROM sources": str,
    "SELECT scan FROM scans": json.loads,
    "SELECT names FROM traces": zlib.decompress,
}


def state_error(error: BaseException, state: Path) -> MachineError | None:
    """What is wrong with the state folder, if that is the cause of this error."""
    match error:
        case MachineError():
            return error
        case BaseExceptionGroup():
            return next(filter(None, (state_error(each, state) for each in error.exceptions)), None)
        case InvalidEventError():
            return None
        case NewerFormatError():
            return MachineError(error.message, hint=error.hint or "upgrade mouse-watcher")
        case CorruptStoreError() | sqlite3.Error() | ValueError() | zlib.error() if (
            isinstance(error, CorruptStoreError) or is_corruption(error) or _damaged(state)
        ):
            return DamageError(f"a store in {state} is damaged", hint="run `mouse doctor`")
        case BlackboardError():
            return write_error(state) or MachineError(error.message, hint=error.hint or "try again")
        case sqlite3.OperationalError():  # whose words are vague: "disk I/O error"
            is_full = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL
            return write_error(state) or unusable(state, str(error), is_full=is_full)
        case OSError() if str(error.filename).startswith(str(state)):
            return unusable(
                state, f"{error.strerror}: {error.filename}", is_full=error.errno in FULL
            )
        case OSError():
            return write_error(state)
    return None


def repair(problem: MouseError, state: Path) -> list[str]:
    """Call it with the stores closed. Returns a sentence for each one that begins afresh."""
    if not isinstance(problem, DamageError):
        drop_cut_bytecode(state)
        return []
    with explained_errors(state), file_lock(state / "fixing.lock"):
        return [_replace(path) for path in _damaged(state)]


def _damaged(state: Path) -> list[Path]:
    cache, results, board = state / "cache.db", state / "state.db", state / "board/events.db"
    verdicts = {
        cache: is_damaged(cache, CACHE_MIGRATIONS, _CACHE_READERS),
        results: is_damaged(results, STATE_MIGRATIONS, _STATE_READERS),
        board: is_log_damaged(board),
    }
    return [path for path, is_so in verdicts.items() if is_so]


def _replace(path: Path) -> str:
    match path.name:
        case "cache.db":
            for suffix in ("-wal", "-shm", ""):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            return "The cache was damaged, and is being rebuilt."
        case "state.db":
            aside = set_aside(path)
            return (
                f"The history was damaged, and is set aside in {aside}. Every test must run again."
            )
        case _:
            return f"The board was damaged, and is set aside in {replace_log(path)}."
