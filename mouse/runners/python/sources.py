"""A look into the project's files, for telling which runner they are for."""

from pathlib import Path


def content_of(file: Path) -> bytes:
    """Nothing, if it has gone or cannot be read."""
    try:
        return file.read_bytes()
    except OSError:
        return b""
