import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from blackboard.database import open_database, transaction
from blackboard.errors import CorruptStoreError, NewerFormatError
from tests.board.support import python

FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('a;b') -- no semicolon"
SECOND = "ALTER TABLE notes ADD COLUMN author;"


def test_only_new_migrations_run_and_each_is_atomic(tmp_path: Path) -> None:
    path = tmp_path / "store.db"
    with pytest.raises(sqlite3.OperationalError):
        open_database(path, migrations=[FIRST, SECOND + "NONSENSE;"])
    with closing(open_database(path, migrations=[FIRST, SECOND])) as connection:
        assert connection.execute("SELECT * FROM notes").fetchall() == [("a;b", None)]
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize("journal_mode", ["WAL", "DELETE"])
def test_newer_store_is_refused_unharmed(tmp_path: Path, journal_mode: str) -> None:
    path = tmp_path / "store.db"
    with closing(open_database(path, migrations=[FIRST, SECOND])) as connection:
        connection.execute(f"PRAGMA journal_mode = {journal_mode}")
    before = path.read_bytes()
    with pytest.raises(NewerFormatError, match="upgrade"):
        open_database(path, migrations=[FIRST])
    assert path.read_bytes() == before


def test_other_file_is_refused_unharmed(tmp_path: Path) -> None:
    path = tmp_path / "store.db"
    path.write_text("a shopping list\n")
    with pytest.raises(CorruptStoreError):
        open_database(path, migrations=[FIRST])
    assert path.read_text() == "a shopping list\n"


def test_nested_transaction_shares_the_outer_fate(tmp_path: Path) -> None:
    with closing(open_database(tmp_path / "store.db", migrations=[FIRST])) as connection:
        with pytest.raises(KeyError), transaction(connection):
            with transaction(connection):
                connection.execute("DELETE FROM notes")
            raise KeyError
        with transaction(connection), transaction(connection):
            connection.execute("INSERT INTO notes VALUES ('kept')")
        assert not connection.in_transaction
        assert connection.execute("SELECT * FROM notes").fetchall() == [("a;b",), ("kept",)]


def test_many_processes_create_it_at_once(tmp_path: Path) -> None:
    code = """if True:
        import pathlib, sys
        from blackboard.database import open_database
        for line in sys.stdin:
            connection = open_database(pathlib.Path(line.strip()), migrations=sys.argv[1:])
            print(*connection.execute("SELECT count(*) FROM notes").fetchone(), flush=True)
            connection.close()
    """
    with ExitStack() as stack:
        processes = [stack.enter_context(python(code, FIRST, SECOND)) for _ in range(4)]
        for attempt in range(30):
            for process in processes:
                process.stdin.write(f"{tmp_path}/{attempt}.db\n".encode())
                process.stdin.flush()
            assert [process.stdout.readline() for process in processes] == [b"1\n"] * 4
