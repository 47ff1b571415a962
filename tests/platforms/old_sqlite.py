"""Old releases of SQLite from conda-forge, and how to make a Python load one."""

import re
import sqlite3  # noqa: F401 (so that this process has the library mapped)
from pathlib import Path

OLDEST, TOO_OLD = RECIPES = {"sqlite3.26": "sqlite=3.26.0", "sqlite3.24": "sqlite=3.24.0"}


def variables(prefix: Path) -> dict[str, str]:
    """The usual library comes second, for functions that Python links to and Mouse never calls."""
    usual = re.findall(r"/\S*/libsqlite3\.so\S*", Path("/proc/self/maps").read_text())[:1]
    return {"LD_PRELOAD": " ".join([str(prefix / "lib/libsqlite3.so.0"), *usual])}
