"""A real PostgreSQL server, which asks for a password."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest
from pg8000.exceptions import Error
from pg8000.native import Connection

from tests.harness import eventually, need

PASSWORD = "a password with spaces"
_NOBODY = 65534


class Server:
    def __init__(self, port: int) -> None:
        self.variables = {
            "PGHOST": "127.0.0.1",
            "PGPORT": str(port),
            "PGUSER": "librarian",
            "PGPASSWORD": PASSWORD,
        }
        self._port = port

    def run(self, query: str, database: str = "postgres") -> list[Any]:
        login = {"port": self._port, "password": PASSWORD, "database": database}
        with closing(Connection("librarian", host="127.0.0.1", **login)) as connection:
            return [row[0] for row in connection.run(query) or ()]

    def databases(self) -> set[str]:
        return set(self.run("SELECT datname FROM pg_database WHERE oid > 16383"))

    def is_up(self) -> bool:
        try:
            return bool(self.run("SELECT 1"))
        except (Error, OSError):
            return False


@pytest.fixture(scope="session")
def running_server() -> Iterator[Server]:
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    need(any(found), "PostgreSQL (install its server)")
    programs = Path(next(filter(None, found))).resolve().parent
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        user: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:  # it refuses to run as root
            os.chown(folder, _NOBODY, _NOBODY)
            user |= {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
        options = ["-U", "librarian", "-A", "md5", "--pwfile=password", "-E", "UTF8", "--no-sync"]
        initdb = [programs / "initdb", "-D", "data", "--no-locale", *options]
        subprocess.run(initdb, check=True, capture_output=True, **user)
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        command = [programs / "postgres", "-D", "data", "-F", "-k", folder, "-h", "127.0.0.1"]
        process = subprocess.Popen([*command, "-p", str(port)], stderr=subprocess.DEVNULL, **user)
        try:
            eventually((server := Server(port)).is_up)
            yield server
        finally:
            process.send_signal(2)  # its fast shutdown
            process.wait()


@pytest.fixture
def server(running_server: Server) -> Server:
    for name in running_server.databases():
        running_server.run(f'DROP DATABASE "{name}" WITH (FORCE)')
    return running_server
