"""Masks secrets in the files that a runner leaves for a run's evidence."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_LARGEST_MASKED_BYTES = 5 * 1024 * 1024


def mask_artifacts(folder: Path, mask: Callable[[str], str]) -> None:
    for file in folder.rglob("*"):
        with suppress(OSError, UnicodeDecodeError):  # pictures and archives stay as they are
            is_plain = file.is_file() and not file.is_symlink()
            if is_plain and file.stat().st_size <= _LARGEST_MASKED_BYTES:
                text = file.read_bytes().decode()
                if (masked := mask(text)) != text:
                    file.write_bytes(masked.encode())
