"""Versioned SQLite files that many processes open at once."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from blackboard.errors import BlackboardError, CorruptStoreError, NewerFormatError

OLDEST_SQLITE = (3, 26)

_BUSY_TIMEOUT_S = 30.0
_CHECKPOINT_BYTES = 4 * 1024 * 1024
_CACHE_KIB = 256  # the system caches the file too; the default lets a daemon grow 2 MB a store
_WAL_SIZE_LIMIT_BYTES = 8 * 1024 * 1024


def open_database(
    path: Path, *, migrations: Sequence[str], page_bytes: int = 4096
) -> sqlite3.Connection:
    """Open `path` in autocommit and WAL mode, applying the SQL scripts that it has not yet had.

    A script holds no BEGIN or COMMIT. Any thread may use the connection, one at a time.
    `page_bytes` applies to a new file only.
    """
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise BlackboardError(
            f"this Python has SQLite {sqlite3.sqlite_version}, which is too old",
            hint="use a Python with SQLite {}.{} or later".format(*OLDEST_SQLITE),
        )
    with explained_errors(path):
        connection = sqlite3.connect(
            path, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )
        try:
            version = known_version(connection, path, len(migrations))
            (journal_mode,) = connection.execute("PRAGMA journal_mode").fetchone()
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(f"PRAGMA page_size = {page_bytes}")
            (page_bytes,) = connection.execute("PRAGMA page_size").fetchone()
            connection.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_BYTES // page_bytes}")
            connection.execute(f"PRAGMA journal_size_limit = {_WAL_SIZE_LIMIT_BYTES}")
            connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            if version < len(migrations) or journal_mode != "wal":
                _migrate(connection, path, migrations)
        except NewerFormatError:
            _close_untouched(connection, path)
            raise
        except BaseException:
            connection.close()  # Also rolls back a script that failed halfway.
            raise
    return connection


def known_version(connection: sqlite3.Connection, path: Path, newest: int) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise NewerFormatError(
            f"{path} is from a newer release (format {version}; this one reads up to {newest})",
            hint="upgrade mouse-watcher",
        )
    return version


def _close_untouched(connection: sqlite3.Connection, path: Path) -> None:
    """The last to close a store folds its log into it, unless that one can only read."""
    with closing(connection), suppress(FileNotFoundError):
        if os.path.getsize(f"{path}-wal"):
            with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as last:
                last.execute("PRAGMA user_version").fetchone()
                connection.close()


def _migrate(connection: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> None:
    # Two processes that switch to WAL together fail at once, whatever the busy timeout.
    with file_lock(path.with_name(f"{path.name}.lock")):
        applied = known_version(connection, path, len(migrations))
        connection.execute("PRAGMA journal_mode = WAL").fetchone()
        for version, script in enumerate(migrations[applied:], start=applied + 1):
            connection.executescript(
                f"BEGIN IMMEDIATE;\n{script}\n;PRAGMA user_version = {version}; COMMIT;"
            )


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """Commit the block's writes together or not at all. A nested use joins the outer one."""
    if connection.in_transaction:
        yield connection
        return
    try:
        connection.execute("BEGIN IMMEDIATE")
        yield connection
        connection.commit()
    except BaseException:
        connection.rollback()
        raise


@contextmanager
def file_lock(path: Path) -> Iterator[None]:
    """Exclude other processes and threads. The kernel frees the lock of one that is killed."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        # Closing alone would leave it held by a child that another thread forked meanwhile.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


@contextmanager
def explained_errors(path: Path) -> Iterator[None]:
    """Turn the errors of a disk or of the store at `path` into a `BlackboardError`."""
    hint = "check that its folder is writable and that the disk has room"
    try:
        yield
    except OSError as error:
        raise BlackboardError(f"cannot use {path}: {error.strerror or error}", hint=hint) from error
    except sqlite3.DatabaseError as error:
        if is_corruption(error):
            raise CorruptStoreError(
                f"{path} is damaged ({error})", hint="move it away to start afresh"
            ) from error
        if isinstance(error, sqlite3.OperationalError) and _code_of(error) != sqlite3.SQLITE_ERROR:
            raise BlackboardError(f"cannot use {path}: {error}", hint=hint) from error
        raise  # A mistake in our SQL, which deserves its traceback.


def is_corruption(error: BaseException) -> bool:
    return _code_of(error) in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)


def _code_of(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
