"""The small files that describe Mouse's test databases."""

from __future__ import annotations

import json
import os
from hashlib import sha256
from typing import Any

_VERSION = 1


def digest(value: object) -> str:
    return sha256(value if isinstance(value, bytes) else ascii(value).encode()).hexdigest()[:32]


def read(path: str) -> dict[str, Any]:
    """Empty if it is missing, damaged or of another version."""
    try:
        with open(path, "rb") as file:
            found: dict[str, Any] = json.load(file)
        return found if found.pop("format") == _VERSION else {}
    except (OSError, ValueError, KeyError, AttributeError, TypeError):
        return {}


def write(path: str, content: dict[str, Any]) -> None:
    partial = f"{path}.{os.getpid()}"
    with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(json.dumps({"format": _VERSION, **content}).encode())
    os.replace(partial, path)
