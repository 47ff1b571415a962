"""Reads a project's file that may be missing, unreadable or no regular file: it is then empty."""

from pathlib import Path


def content_of(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() else b""
    except (OSError, ValueError):
        return b""


def text_of(file: Path) -> str:
    text = content_of(file).decode("utf-8-sig", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
