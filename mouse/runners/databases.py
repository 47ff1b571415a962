"""Drops the test databases that the probe keeps for a Django project between runs."""

import fcntl
import shutil
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from mouse.runners.protocol import databases_folder

_TIMEOUT_S = 10


class _Server(BaseModel):
    """As `_mouse_probe/for_django/backends.py` writes it, in format 1."""

    prefix: str = Field(pattern=r"^test_mouse_[0-9a-f]{16}_$")
    host: str
    port: int
    user: str
    password: str | None = Field(repr=False)
    dbname: str


def drop_databases(state: Path, *, keeps_files: bool = False) -> list[str]:
    """Returns what went wrong, in sentences. Those that a run is using stay."""
    problems: list[str] = []
    for in_use in sorted(databases_folder(state).glob("*/in-use")):
        try:
            with in_use.open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                own = list(filter(None, map(_drop, in_use.parent.glob("*.server"))))
                if not (own or keeps_files):
                    shutil.rmtree(in_use.parent)
                problems += own
        except (BlockingIOError, FileNotFoundError):
            pass
        except OSError as error:
            problems.append(f"Cannot remove {in_use.parent}: {error.strerror}.")
    return problems


def _drop(file: Path) -> str | None:
    from pg8000.exceptions import Error
    from pg8000.native import Connection, identifier

    try:
        server = _Server.model_validate_json(file.read_bytes())
    except ValidationError:
        file.unlink()
        return None
    socket = f"{server.host}/.s.PGSQL.{server.port}" if server.host.startswith("/") else None
    try:
        with closing(
            Connection(
                server.user,
                host=server.host,
                port=server.port,
                unix_sock=socket,
                database=server.dbname,
                password=server.password,
                timeout=_TIMEOUT_S,
            )
        ) as connection:
            own = "starts_with(datname, :prefix)"
            connection.run(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                f" WHERE {own} AND usename = session_user",
                prefix=server.prefix,
            )
            names = connection.run(
                f"SELECT datname FROM pg_database WHERE {own}", prefix=server.prefix
            )
            for (name,) in names:
                connection.run(f"DROP DATABASE IF EXISTS {identifier(name)}")
    except (Error, OSError) as error:
        reason = error.args[0].get("M") if isinstance(error.args[0], dict) else error
        return (
            f"Mouse's test databases {server.prefix}* on {server.host}:{server.port} were not"
            f" dropped: {reason}. Drop them by hand, or start the server and try again."
        )
    file.unlink()
    return None
