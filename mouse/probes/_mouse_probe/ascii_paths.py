"""Mouse names files in UTF-8. A Python that has only ASCII escapes each other byte of a name."""

from __future__ import annotations

import re
import sys
from typing import Any

IS_NEEDED = sys.getfilesystemencoding() == "ascii"

_ESCAPED_BYTES = re.compile("[\udc80-\udcff]+")
_NOT_PATHS = ("bodies", "filter")  # source code, and a part of a test's name


def from_mouse(value: Any) -> Any:
    """A job as this Python spells it. In a test's id, the path ends at `::`."""
    if isinstance(value, str):
        path, separator, name = value.partition("::")
        escaped = path.encode(errors="surrogateescape").decode("ascii", "surrogateescape")
        return escaped + separator + name
    if isinstance(value, list):
        return [from_mouse(item) for item in value]
    if isinstance(value, dict):
        return {
            from_mouse(key): item if key in _NOT_PATHS else from_mouse(item)
            for key, item in value.items()
        }
    return value


def to_mouse(text: str) -> str:
    return _ESCAPED_BYTES.sub(
        lambda found: found[0].encode(errors="surrogateescape").decode(errors="replace"), text
    )
