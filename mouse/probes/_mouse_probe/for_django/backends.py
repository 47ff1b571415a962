"""Names and copies a test database, for each kind of database."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from typing import Any

from ..patching import replaced
from .stored import digest, read, write


class Backend:
    """For a server that Mouse cannot copy from: a private name, and a build for every run."""

    can_copy = False

    def __init__(self, connection: Any, folder: str) -> None:
        self.connection = connection
        self.slot = 0
        own = [str(connection.settings_dict[key]) for key in ("ENGINE", "HOST", "PORT", "NAME")]
        # Several machines may share a server.
        mark = digest([os.uname().nodename, folder, connection.alias, own])[:16]
        self.stem = f"{folder}/{mark}"  # of its files
        self._prefix = f"test_mouse_{mark}_"

    def working_name(self) -> str | None:
        """None keeps the project's."""
        return f"{self._prefix}{self.slot}"

    def prepare(self) -> bool:
        """Before anything is made. Returns whether the pristine copy exists."""
        return False

    def save(self) -> None:
        """Makes the pristine copy from the working one."""

    def creating_a_copy(self, version: str) -> AbstractContextManager[None]:
        """Around Django's creation of an empty database."""
        return nullcontext()

    def fill(self) -> None:
        """In place of the migrations."""

    def copy_ahead(self, version: str) -> None:
        """After a run, so that the next does not wait for it."""

    def forget_working_copy(self) -> None:
        """It is about to be built anew."""


class _SQLite(Backend):
    can_copy = True

    def working_name(self) -> str | None:
        creation = self.connection.creation
        is_in_memory = creation.is_in_memory_db(creation._get_test_db_name())
        return None if is_in_memory else f"{self.stem}-{self.slot}.sqlite3"

    def prepare(self) -> bool:
        for ending in ("-wal", "-shm", "-journal"):  # of a run that was killed
            with suppress(FileNotFoundError):
                os.remove(f"{self.stem}-{self.slot}.sqlite3{ending}")
        return os.path.exists(f"{self.stem}.sqlite3")

    def save(self) -> None:
        with suppress(FileNotFoundError):
            os.remove(f"{self.stem}.sqlite3")
        with self._pristine() as pristine:
            pristine.execute("PRAGMA synchronous = OFF")
            self.connection.connection.backup(pristine)

    def fill(self) -> None:
        self.connection.ensure_connection()
        with self._pristine() as pristine:
            pristine.backup(self.connection.connection)

    def _pristine(self) -> AbstractContextManager[Any]:
        return closing(self.connection.Database.connect(f"{self.stem}.sqlite3"))


class _PostgreSQL(Backend):
    """A working copy serves one run: even a rollback leaves its sequences changed."""

    can_copy = True

    def __init__(self, connection: Any, folder: str) -> None:
        super().__init__(connection, folder)
        self._pristine = f"{self._prefix}pristine"
        self._existing: set[str] = set()

    def prepare(self) -> bool:
        with self._cursor() as cursor:
            server = cursor.db.connection.info
            login = {key: getattr(server, key) for key in ("host", "user", "password", "dbname")}
            # mouse/runners/databases.py drops the databases, also once the project is gone.
            write(f"{self.stem}.server", {"prefix": self._prefix, "port": server.port, **login})
            cursor.execute("SELECT datname FROM pg_catalog.pg_database")
            self._existing = {row[0] for row in cursor.fetchall()}
        return self._pristine in self._existing

    def save(self) -> None:
        self.connection.close()
        getattr(self.connection, "close_pool", lambda: None)()
        try:
            self._copy(str(self.working_name()), self._pristine)
        finally:
            self.connection.ensure_connection()

    @contextmanager
    def creating_a_copy(self, version: str) -> Iterator[None]:
        __tracebackhide__ = True
        name = str(self.working_name())
        is_unused = name in self._existing and read(self._marker()) == {"unused": version}
        write(self._marker(), {})
        if not is_unused:
            self._copy(self._pristine, name)
        with replaced(self.connection.creation, "_create_test_db", lambda *_, **__: name):
            yield

    def copy_ahead(self, version: str) -> None:
        from django.db import Error

        with suppress(Error):  # the next run copies it, or builds
            self._copy(self._pristine, str(self.working_name()))
            write(self._marker(), {"unused": version})

    def forget_working_copy(self) -> None:
        write(self._marker(), {})
        with self._cursor() as cursor:
            _drop(cursor, str(self.working_name()))

    def _marker(self) -> str:
        return f"{self.stem}-{self.slot}.json"

    def _copy(self, source: str, target: str) -> None:
        with self._cursor() as cursor:
            _drop(cursor, target)
            cursor.execute(f'CREATE DATABASE "{target}" TEMPLATE "{source}"')

    def _cursor(self) -> Any:
        return self.connection._nodb_cursor()


def _drop(cursor: Any, name: str) -> None:
    """The server may still be running a query of a run that was killed."""
    cursor.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE datname = %s AND usename = session_user",
        [name],
    )
    cursor.execute(f'DROP DATABASE IF EXISTS "{name}"')


def backend_for(connection: Any, folder: str) -> Backend | None:
    """None where a name alone does not make a test database private, as with Oracle's users."""
    kinds = {"sqlite": _SQLite, "postgresql": _PostgreSQL, "mysql": Backend}
    return kinds[connection.vendor](connection, folder) if connection.vendor in kinds else None
