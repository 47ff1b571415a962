"""A project that costs next to nothing to test, and ways to hurt its stores."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from tests.harness import Project

TINY = {
    "mouse.toml": 'retries = 0\n[[suite]]\nname = "unit"\nrunner = "unittest"\n',
    "prices.py": "def total(a, b):\n    return a + b\n",
    "test_prices.py": """
        import unittest
        from prices import total

        class Prices(unittest.TestCase):
            def test_total(self):
                self.assertEqual(total(2, 3), 5)
        """,
}


def verdict(project: Project) -> tuple[str, int]:
    """With the daemon's pid, which shows that nobody had to start another."""
    report = project.wait()
    return report["status"], report["daemon"]["pid"]


def complaint(project: Project, *command: str) -> str:
    answer = project.mouse(*command, "--json")
    assert (answer.exit_code, answer.report["status"]) == (2, "error")
    return answer.report["errors"][0]["message"]


def execute(store: Path, statement: str) -> list[Any]:
    with closing(sqlite3.connect(store, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def overwrite_table(store: Path, table: str) -> bytes:
    """Leaves the header and the schema sound. Returns the store's bytes."""
    [(page, size)] = execute(
        store,
        f"SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name='{table}'",
    )
    with store.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xa5" * size)
    return store.read_bytes()
