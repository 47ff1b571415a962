"""All the state that tests can share: objects, settings and files."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from ..places import Places
from .changes import Change, Changes
from .files import Files
from .objects import Group, ObjectGraph
from .settings import Settings

# pytest changes these around every test, or they hold only caches.
_UNWATCHED = frozenset({
    "_pytest", "pytest", "pluggy", "py", "_mouse_probe", "hypothesis", "importlib", "linecache",
    "logging", "threading", "typing", "typing_extensions", "warnings", "__future__", "__main__",
})  # fmt: skip


def namespace_of(module: ModuleType) -> dict[str, Any]:
    namespace: dict[str, Any] = object.__getattribute__(module, "__dict__")
    return namespace


class StateTracker:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._graph = ObjectGraph(self.is_project_module)
        self._changes = Changes(self._graph)
        self._settings = Settings()
        self._libraries = {"builtins", "os", "sys", "time"}  # not yet watched
        self._fixtures: dict[str, Any] = {}
        self._fixtures_node = self._graph.add_namespace(self._fixtures, Group(""), "the fixture ")
        self.files = Files(places)

    def is_project_module(self, name: str) -> bool:
        return bool(self.path_of(sys.modules.get(name)))

    def path_of(self, module: Any) -> str | None:
        if not issubclass(type(module), ModuleType):
            return None
        file = namespace_of(module).get("__file__")
        return self._places.in_project(file) if type(file) is str else None

    def add_module(self, module: ModuleType, path: str, *, is_test_file: bool) -> None:
        """At the end of its import."""
        group = Group(path, is_test_file=is_test_file)
        self._graph.add_namespace(namespace_of(module), group, f"{path}::")

    def add_libraries(self, names: Iterable[str]) -> None:
        """Any module of one of these names is watched, from when it has been imported."""
        self._libraries.update(names)
        for name in self._libraries.intersection(sys.modules):
            module = sys.modules[name]
            is_watched = type(module) is ModuleType and name.partition(".")[0] not in _UNWATCHED
            if is_watched and not self.path_of(module):
                if getattr(namespace_of(module).get("__spec__"), "_initializing", False):
                    continue
                group = Group(name, is_library=True)
                self._graph.add_namespace(namespace_of(module), group, f"{name}.")
            self._libraries.remove(name)

    def set_fixture(self, name: str, value: Any) -> None:
        """Right after `take`. None is for its teardown."""
        self._fixtures[name] = value
        node = self._fixtures_node
        self._graph.replace_contents(node, node.read(self._fixtures))

    def take(self, test_file: str | None) -> list[Change]:
        """What has changed since the last call."""
        changes = self._changes.take(test_file) + self._settings.take() + self.files.take()
        self.add_libraries(())
        return changes
