"""A project's files as the editor names and shows them."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from lsprotocol import types as lsp
from pygls.workspace import Workspace

from mouse.editor.lines import Lines, lines_of, moved, saved_lines
from mouse.model.errors import MouseError
from mouse.project.paths import project_path


class Place(NamedTuple):
    file: str
    line: int  # from 1
    lines: Lines  # the version of the file in which it counts


def path_of(uri: str) -> Path | None:
    parts = urlsplit(uri)
    return Path(unquote(parts.path, errors="surrogateescape")) if parts.scheme == "file" else None


class Documents:
    def __init__(self, root: Path, folder: Path, workspace: Workspace) -> None:
        """`folder` is the editor's, at or below the root. It may be reached through a link."""
        self._root = root
        self._workspace = workspace
        above = (each for each in (folder, *folder.parents) if Path(os.path.realpath(each)) == root)
        self.shown_root = next(above, root)
        self._open: dict[str, str] = {}  # each one's URI, as the editor spells it

    def file_of(self, uri: str) -> str | None:
        """None if it is not in the project."""
        path = path_of(uri)
        try:
            return project_path(self._root, str(path)) if path else None
        except MouseError:
            return None

    def opened(self, uri: str) -> None:
        if file := self.file_of(uri):
            self._open[file] = uri

    def closed(self, uri: str) -> None:
        self._open.pop(self.file_of(uri) or "", None)

    def uri_of(self, file: str) -> str:
        return self._open.get(file) or (self.shown_root / file).as_uri()

    def saved(self, file: str) -> Lines:
        return saved_lines(self._root / file)

    def shown(self, file: str) -> Lines:
        """With any unsaved changes."""
        if file in self._open:
            return lines_of(self._workspace.get_text_document(self._open[file]).source)
        return self.saved(file)

    def range_of(self, place: Place, shown: Lines) -> lsp.Range:
        """The line without its indentation, in the units that the editor counts in."""
        index = moved(place.line - 1, place.lines, shown)
        text = shown[index].rstrip() if index < len(shown) else ""
        units = self._workspace.position_codec.client_num_units
        indentation = text[: len(text) - len(text.lstrip())]
        return lsp.Range(lsp.Position(index, units(indentation)), lsp.Position(index, units(text)))
