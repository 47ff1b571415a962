"""Python's bytecode, which is kept out of the project."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mouse.runners.protocol import RunnerContext


def bytecode_folder(context: RunnerContext) -> Path:
    return context.state / "bytecode"


def forget_bytecode(context: RunnerContext, paths: Iterable[str]) -> None:
    """Python trusts bytecode after an edit of the same size within the same second."""
    stems: dict[str, set[str]] = {}
    prefix = bytecode_folder(context)
    for path in paths:
        if path.endswith(".py"):
            file = f"{context.root}/{path}"
            for folder, name in map(os.path.split, {file, os.path.realpath(file)}):
                stems.setdefault(f"{prefix}{folder}", set()).add(name.partition(".")[0])
    for folder, names in stems.items():
        with suppress(OSError):
            for name in os.listdir(folder):
                if name.partition(".")[0] in names:
                    with suppress(OSError):
                        os.unlink(f"{folder}/{name}")
