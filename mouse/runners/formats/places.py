"""The project's files and lines that a stack trace or a compiler names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from mouse.model.report import RunError

_SUFFIX = r"\.[A-Za-z]{1,6}"
_PLACE = re.compile(
    rf"""File\ "(?P<python>[^"\n]{{1,500}})",\ line\ (?P<python_line>\d{{1,9}})
    | (?<=[\w\])]{{1}})(?P<suffix>{_SUFFIX})(?::\[?|\()(?P<line>\d{{1,9}})""",
    re.VERBOSE,
)
_BEFORE_A_PATH = re.compile(r"""[\s('"\[]|file://""")
_LONGEST_PATH = 300
_MOST_CHARACTERS = 64 * 1024
_MOST_ERRORS = 20
_ERROR = re.compile(r"\berror\b", re.IGNORECASE)


class Places:
    def __init__(self, root: Path, folder: Path) -> None:
        """Relative names are from `folder`."""
        self._roots = {f"{root}/", f"{os.path.realpath(root)}/"}
        self._folder = folder

    def file(self, name: str) -> str | None:
        """Relative to the root, if it is a file of the project's own."""
        path = os.path.normpath(os.path.join(self._folder, name))
        for root in self._roots:
            is_own = path.startswith(root) and not re.search("/(node_modules|site-packages)/", path)
            if is_own and os.path.isfile(path):
                return path.removeprefix(root)
        return self.file(name.replace("\\", "/")) if "\\" in name else None

    def in_text(self, text: str) -> list[tuple[str, int]]:
        """In the order in which they are named."""
        lines = text[:_MOST_CHARACTERS].splitlines()
        return list(dict.fromkeys(place for line in lines for place in self._in_line(line)))

    def build_errors(self, output: str, *, otherwise: str) -> list[RunError]:
        """One for each line that names a place, or else one that says `otherwise`."""
        lines = output.splitlines()
        placed = [(n, found[0]) for n, line in enumerate(lines) if (found := self.in_text(line))]
        placed = [entry for entry in placed if _ERROR.search(lines[entry[0]])] or placed
        errors = {
            lines[n].strip(): RunError(
                type="build_failure",
                message=lines[n].strip()[:1000],
                context="\n".join(lines[n + 1 : n + 4]),
                file=file,
                line=line,
            )
            for n, (file, line) in placed[:_MOST_ERRORS]
        }
        context = "\n".join(lines[-20:])
        return [*errors.values()] or [
            RunError(type="build_failure", message=otherwise, context=context)
        ]

    def _in_line(self, line: str) -> Iterator[tuple[str, int]]:
        for found in _PLACE.finditer(line):
            if found["python"]:
                names = [found["python"]]
            else:
                # A path may hold spaces and brackets, so only the disk can say where it starts.
                text = line[max(0, found.end("suffix") - _LONGEST_PATH) : found.end("suffix")]
                starts = [0, *(gap.end() for gap in _BEFORE_A_PATH.finditer(text))]
                names = [name for at in starts for name in (text[at:], unquote(text[at:]))]
            if file := next(filter(None, map(self.file, dict.fromkeys(names))), None):
                yield file, int(found["python_line"] or found["line"])
