"""Looks a value up in a project's TOML file, which may be missing or half written."""

import os
import tomllib
from pathlib import Path
from typing import Any


def table_in(file: Path, *keys: str) -> dict[str, Any] | None:
    """None unless the file can be read, and has a table under these keys."""
    try:
        # Reading a pipe would never end.
        found = tomllib.loads(file.read_text("utf-8-sig")) if os.path.isfile(file) else None
    except (OSError, ValueError):
        return None
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else None


def tool_table(folder: Path, tool: str, *keys: str) -> dict[str, Any] | None:
    """From the tool's own file, such as pixi.toml, or else from pyproject.toml."""
    own = table_in(folder / f"{tool}.toml", *keys)
    return table_in(folder / "pyproject.toml", "tool", tool, *keys) if own is None else own
