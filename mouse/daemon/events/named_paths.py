"""The paths that a batch of FILE_CHANGED events names, at a cost that no poster can raise."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mouse.model.errors import MouseError
from mouse.model.events import named_files
from mouse.project.paths import project_path

# Past this many folder and file names, a look at the whole project is the cheaper one.
_MOST_PARTS = 5000


class NamedPaths:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._paths: set[str] = set()
        self._errors: dict[str, MouseError | None] = {}  # for each name that has been met
        self._parts = 0

    @property
    def paths(self) -> set[str]:
        return {"."} if self._parts > _MOST_PARTS else self._paths

    def add(self, data: Mapping[str, Any]) -> list[MouseError]:
        """Returns what is wrong with this event."""
        try:
            names = named_files(data)
        except MouseError as error:
            return [error]
        for name in names:
            if self._parts > _MOST_PARTS:
                break
            if name not in self._errors:
                self._parts += name.count("/") + 1
                self._errors[name] = self._add_name(name)
        return [problem for name in names if (problem := self._errors.get(name))]

    def _add_name(self, name: str) -> MouseError | None:
        try:
            self._paths.add(project_path(self._root, name))
        except MouseError as error:
            return error
        return None
