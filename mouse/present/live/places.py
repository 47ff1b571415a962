"""A place in the project as a link that terminals can open, with the line that is there."""

import linecache
import os
from pathlib import Path

from rich.style import Style
from rich.text import Text

from mouse.present.live.styles import ending, said

_LARGEST_SOURCE_BYTES = 5 * 1024 * 1024


class Places:
    def __init__(self, root: Path, cwd: Path) -> None:
        self._root = root
        # A terminal that knows no links looks for the file from where it stands.
        self._base = cwd if root.is_relative_to(cwd) or cwd.is_relative_to(root) else root

    def link(self, file: str, line: int | None, width: int) -> Text:
        path = self._root / file
        if "\0" in file:
            return said(file)
        name = os.path.relpath(path, self._base) + (f":{line}" if line else "")
        text = ending(said(name), width)
        text.stylize(Style(color="cyan", link=path.as_uri()))
        return text

    def source(self, file: str, line: int | None) -> str:
        path = self._root / file
        if not (line and os.path.isfile(path)):
            return ""
        try:
            is_readable = path.stat().st_size <= _LARGEST_SOURCE_BYTES
            return linecache.getline(str(path), line).strip() if is_readable else ""
        except OSError:
            return ""
        finally:
            linecache.clearcache()
