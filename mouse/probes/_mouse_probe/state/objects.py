"""The graph of objects that modules, classes and shared fixtures hold."""

from __future__ import annotations

import random
import sys
import types
from collections.abc import Iterator
from typing import Any, Callable

from . import contents
from .contents import Contents, Reader, read_dict, reader_for
from .fingerprints import gauge_for, measure
from .snapshots import Snapshot

_MOST_OBJECTS_A_VALUE = 50_000
_MOST_OBJECTS = 500_000
_BATCH_SIZE = 40
_RANDOM = getattr(random.random, "__self__", None)  # which settings.py follows
# The interpreter and pytest keep these up to date by themselves.
_IGNORED_NAMES = frozenset({
    "__annotations__", "__builtins__", "__cached__", "__loader__", "__slotnames__", "__spec__",
    "__path__", "__warningregistry__", "__abstractmethods__", "__parameters__",
    "__orig_bases__", "_abc_impl", "__annotations_cache__", "_value2member_map_",
    "_class_cleanups", "_classSetupFailed", "tearDown_exceptions",
})  # fmt: skip
_SET_BY_DJANGO = frozenset({  # on a test's class, anew for each test or class
    "client", "async_client", "atomics", "cls_atomics", "databases", "_pre_setup_ran_eagerly",
})  # fmt: skip
_IGNORED_IN_LIBRARIES = frozenset({
    "modules", "path_importer_cache", "stdin", "stdout", "stderr", "last_exc", "last_type",
    "last_value", "last_traceback", "tempdir", "unraisablehook", "displayhook",
})  # fmt: skip


class Group:
    """What one module holds."""

    def __init__(self, name: str, *, is_library: bool = False, is_test_file: bool = False) -> None:
        self.name = name
        self.is_library = is_library
        self.is_test_file = is_test_file
        self.is_private = is_test_file  # no other module holds any of its objects
        self.exposed: set[Any] = set()  # its classes, functions and namespace that others hold
        self.batches: list[Batch] = []


class Node:
    __slots__ = ("batch", "contents", "group", "parents", "read", "reading", "scope", "target")

    def __init__(self, target: Any, read: Reader, group: Group, scope: str | None) -> None:
        self.target = target
        self.read = read
        self.group = group
        self.scope = scope  # of a module or a class: how the names of its variables begin
        self.parents: list[tuple[Node, Any]] = []
        self.contents = read(target)
        self.reading: object = None  # of its gauge
        self.batch: Batch | None = None

    def entries(self) -> Iterator[tuple[Any, Any]]:
        keys, values, _ = self.contents
        return enumerate(values) if keys is None else zip(keys, values)

    def ignores(self, key: Any) -> bool:
        if self.scope is None:
            return False
        if type(key) is not str or key in _IGNORED_NAMES:
            return True
        if key in _SET_BY_DJANGO and self.read is _read_class:
            return "django.test.testcases" in map(contents.module_of, self.target.__mro__)
        return self.group.is_library and (key[:1] == "_" or key in _IGNORED_IN_LIBRARIES)


class Batch:
    """Nodes that are checked for changes in one go."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.snapshot: Snapshot | None = None  # None while it needs a new one

    def may_have_changed(self) -> bool:
        return self.snapshot is None or self.snapshot.is_outdated()

    def refresh(self) -> None:
        self.snapshot = Snapshot([each for node in self.nodes for each in node.contents.holders])


class ObjectGraph:
    def __init__(self, is_project_module: Callable[[str], bool]) -> None:
        self._is_project_module = is_project_module
        self._is_installed: dict[str, bool] = {}  # by module
        self.nodes: dict[int, Node] = {}
        self.groups: list[Group] = []
        self.gauged: dict[Node, Callable[[Any], object]] = {}

    def add_namespace(self, namespace: dict[str, Any], group: Group, scope: str) -> Node:
        if id(namespace) not in self.nodes:
            self.groups.append(group)
            self.link_children(self._add(namespace, read_dict, group, scope))
        return self.nodes[id(namespace)]

    def is_a_librarys(self, kind: type) -> bool:
        """Whether an installed package defines it."""
        module = contents.module_of(kind)
        if module in sys.modules and module not in self._is_installed:
            is_standard = module.partition(".")[0] in sys.stdlib_module_names
            self._is_installed[module] = not (is_standard or self._is_project_module(module))
        return self._is_installed.get(module, False)

    def link_children(self, top: Node) -> None:
        waiting, left = [top], _MOST_OBJECTS_A_VALUE
        while waiting:
            node = waiting.pop()
            for key, value in node.entries():
                kind = type(value)
                if kind is not str and kind is not int and value is not None:
                    left = _MOST_OBJECTS_A_VALUE if node is top else left
                    if not node.ignores(key) and (new := self._link(node, key, value, left > 0)):
                        waiting.append(new)
                        left -= 1

    def replace_contents(self, node: Node, now: Contents) -> None:
        """Links the new values before it lets go of the old ones, most of which are the same."""
        before = self._children(node)
        firsts = {child for child in before if child.parents[0][0] is node}
        for child in before:
            child.parents = [each for each in child.parents if each[0] is not node]
        node.contents = now
        self.link_children(node)
        for child in firsts:  # its first parent gives it its name
            child.parents.sort(key=lambda each: each[0] is not node)
        self._release([child for child in before if not child.parents])

    def _link(self, parent: Node, key: Any, value: Any, may_add: bool) -> Node | None:
        """Returns the value's node, if that is new."""
        kind, group = type(value), parent.group
        is_a_module = issubclass(kind, types.ModuleType)
        target = object.__getattribute__(value, "__dict__") if is_a_module else value
        known = self.nodes.get(id(target))
        if known:
            if known.scope is None:
                known.parents.append((parent, key))
            is_its_package = is_a_module and group.name.endswith("__init__.py")
            if known.group.is_test_file and known.group is not group and not is_its_package:
                known.group.is_private = False
                if known.scope is not None or kind is types.FunctionType:
                    known.group.exposed.add(known)
            return None
        if value is _RANDOM or not may_add or len(self.nodes) > _MOST_OBJECTS:
            return None
        if issubclass(kind, type):
            return self._add_class(value, parent)
        is_library_code = (
            group.is_library
            and parent.scope is not None
            and (callable(value) or parent.read is _read_class)
        )
        read, gauge = reader_for(kind), gauge_for(kind)
        if is_library_code or not (read or gauge) or (kind is tuple and _is_flat(value)):
            return None
        node = self._add(value, read or _read_nothing, group, None)
        node.parents.append((parent, key))
        if gauge:
            self.gauged[node], node.reading = gauge, measure(gauge, value)
        return node

    def _add_class(self, kind: type, parent: Node) -> Node | None:
        if not contents.is_written_in_python(kind):
            return None
        name = contents.name_of(kind)
        if self._is_project_module(contents.module_of(kind)):
            scope = f"{parent.group.name}::{name.removeprefix(contents.module_of(kind) + '.')}."
            return self._add(kind, _read_class, parent.group, scope)
        if parent.scope is None or reader_for(kind) is None:
            return None
        if not parent.group.is_library:
            self.groups.append(Group(name, is_library=True))
        group = parent.group if parent.group.is_library else self.groups[-1]
        self._add(kind, _read_class, group, f"{name}.")
        return None  # a library's class is watched only for attributes that are replaced

    def _add(self, target: Any, read: Reader, group: Group, scope: str | None) -> Node:
        node = self.nodes[id(target)] = Node(target, read, group, scope)
        if not group.batches or len(group.batches[-1].nodes) >= _BATCH_SIZE:
            group.batches.append(Batch())
        node.batch = group.batches[-1]
        node.batch.nodes.append(node)
        node.batch.snapshot = None
        return node

    def _children(self, node: Node) -> list[Node]:
        found = filter(None, map(self.nodes.get, map(id, node.contents.values)))
        return [
            child
            for child in dict.fromkeys(found)
            if any(parent is node for parent, _ in child.parents)
        ]

    def _release(self, orphans: list[Node]) -> None:
        """Or they would live longer than the tests expect."""
        while orphans:
            node = orphans.pop()
            if self.nodes.pop(id(node.target), None) and node.batch:
                node.batch.nodes.remove(node)
                node.batch.snapshot, node.batch = None, None
                self.gauged.pop(node, None)
                for child in self._children(node):
                    child.parents = [each for each in child.parents if each[0] is not node]
                    if not child.parents:
                        orphans.append(child)


def _read_class(kind: type) -> Contents:
    return read_dict(contents.class_namespace(kind))


def _read_nothing(target: Any) -> Contents:
    return Contents([], [], [])


def _is_flat(values: tuple[Any, ...]) -> bool:
    return all(type(each) is str or type(each) is int or each is None for each in values)
