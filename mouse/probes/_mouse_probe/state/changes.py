"""What has changed in the object graph since it was last looked at."""

from __future__ import annotations

import re
import types
from collections.abc import Iterator
from operator import is_not
from typing import Any, NamedTuple

from .contents import CODE, LRU_CACHE, Contents, class_namespace, name_of
from .fingerprints import ABSENT, UNKNOWN, Budget, describe, digest, digests, measure
from .objects import Node, ObjectGraph

CACHED = "cached"  # how a cache's entry changes
_GENERATED_SUFFIX = re.compile(r"_\d+$")
_COUNT = re.compile(r"count\((-?\d+)")
_MOST_OBJECTS_DESCRIBED = 100_000  # at one look; further large values are unknown
_MISSING: Any = object()


class Holder(NamedTuple):
    """A variable, and the ways to what it holds."""

    name: str
    names: frozenset[str] = frozenset()  # that code must mention, or inputs that it must have
    file: str = ""  # the only test file that can reach it, if there is one
    is_global: bool = False  # libraries read it without being asked by name
    is_internal: bool = False  # it changed only within objects of an installed package's classes


class Change(NamedTuple):
    holder: Holder
    place: str  # within what the variable holds
    before: str
    value: str
    how: str  # what stays the same wherever the change is made, such as `+1`


class Changes:
    def __init__(self, graph: ObjectGraph) -> None:
        self._graph = graph
        self._budget = Budget(0)
        self._key_texts: dict[int, str] = {}  # by identity, during one look

    def take(self, test_file: str | None) -> list[Change]:
        """Of test files' own objects, only those of this one are looked at."""
        graph, self._budget = self._graph, Budget(_MOST_OBJECTS_DESCRIBED)
        groups = [g for g in graph.groups if not g.is_private or g.name == test_file]
        changed: list[tuple[Node, Contents]] = []
        for batch in (batch for group in groups for batch in group.batches):
            if batch.may_have_changed():
                batch.snapshot = None
                for node in batch.nodes:
                    if _differs(node.contents, now := node.read(node.target)):
                        changed.append((node, now))
        found = [each for node, now in changed for each in self._compare(node, now)]
        for node, gauge in list(graph.gauged.items()):
            if (reading := measure(gauge, node.target)) != node.reading:
                found.append(self._change(node, _MISSING, _number(node.reading), _number(reading)))
                node.reading = reading
        self._key_texts = {}
        for node, now in changed:
            if node.batch:
                graph.replace_contents(node, now)
        for batch in (batch for group in groups for batch in group.batches if not batch.snapshot):
            batch.refresh()
        return _one_for_each_place(found)

    def _compare(self, node: Node, now: Contents) -> Iterator[Change]:
        old, kind = node.contents, type(node.target)
        if old.keys is None or now.keys is None:
            yield self._sequence_change(node, old.values, now.values)
            return
        before = {_identify(key): (key, value) for key, value in zip(old.keys, old.values)}
        pairs = [
            (key, before.pop(_identify(key), (key, _MISSING))[1], value)
            for key, value in zip(now.keys, now.values)
        ]
        pairs += ((key, value, _MISSING) for key, value in before.values())
        pairs = [pair for pair in pairs if pair[1] is not pair[2] and not node.ignores(pair[0])]
        if kind is types.FunctionType and _has_compiled_itself(node.target, old, now):
            compiled = digests(now.values[0].co_name)[1]
            yield self._change(node, CODE, _MISSING, compiled)._replace(how=CACHED)
            return
        for key, was, value in pairs:
            is_loading = node.scope is not None and was is _MISSING and _is_new_code(key, value)
            if not (is_loading or (type(key) is bytes and key == b"PYTEST_CURRENT_TEST")):
                change = self._change(node, key, was, value)
                is_cached = _is_cached(node.target, key, was, value)
                yield change._replace(how=CACHED) if is_cached else change

    def _sequence_change(self, node: Node, old: list[Any], now: list[Any]) -> Change:
        change = self._change(node, _MISSING, old, now)
        if len(old) < len(now) and not any(map(is_not, old, now)):
            return change._replace(how="append " + digests(self._text(now[len(old) :]))[0])
        return change

    def _change(self, node: Node, key: Any, was: Any, value: Any) -> Change:
        if type(was) is int and type(value) is int:
            digested, how = digests(self._text(value))[0], f"{value - was:+}"
        else:
            digested, how = (ABSENT, ABSENT) if value is _MISSING else digests(self._text(value))
        before = ABSENT if was is _MISSING else digests(self._text(was))[0]
        name, place = self._path(node, key)
        is_internal = any(self._graph.is_a_librarys(type(each.target)) for each in _way_to(node))
        holder = _holder(name, node, key)._replace(is_internal=is_internal)
        return Change(holder, place and digest(place), before, digested, how)

    def _text(self, value: Any) -> str | None:
        def known(target: Any) -> str | None:
            node = self._graph.nodes.get(id(target))
            if node is None or target is value:
                return None
            is_elsewhere = _is_a_variable(node) or self._graph.is_a_librarys(type(target))
            return "".join(self._path(node, _MISSING)) if is_elsewhere else None

        return describe(value, known, self._budget)

    def _path(self, node: Node, key: Any) -> tuple[str, str]:
        """The variable that holds it, and the keys from there."""
        keys = [] if key is _MISSING else [key]
        for each in _way_to(node):
            node, key = each.parents[0]
            keys.append(key)
        name = str(keys.pop()) if keys and node.scope is not None else ""
        return f"{node.scope or ''}{name}", "/".join(map(self._key_text, reversed(keys)))

    def _key_text(self, key: Any) -> str:
        """An object that is a key may lead to a whole framework, so a large one has no text."""
        if type(key) is str or type(key) is int:
            return str(describe(key))
        if id(key) not in self._key_texts:
            self._key_texts[id(key)] = str(describe(key, budget=Budget(0)))
        return self._key_texts[id(key)]


def _one_for_each_place(changes: list[Change]) -> list[Change]:
    """Objects that are keys can look alike, and one entry's change must not hide another's."""
    places: dict[tuple[str, str], list[Change]] = {}
    for change in changes:
        places.setdefault((change.holder.name, change.place), []).append(change)
    return [
        last._replace(
            before=_combined({each.before for each in (*others, last)}),
            value=_combined({each.value for each in (*others, last)}),
            how=_combined({each.how for each in (*others, last)}),
        )
        for *others, last in places.values()
    ]


def _combined(texts: set[str]) -> str:
    if len(texts) == 1:
        return next(iter(texts))
    return UNKNOWN if UNKNOWN in texts else digest(str(sorted(texts)))


def _is_new_code(name: str, value: Any) -> bool:
    """A module that was imported, or a function under a numbered name, as generated code has."""
    is_generated = callable(value) and _GENERATED_SUFFIX.search(name)
    return bool(is_generated) or issubclass(type(value), types.ModuleType)


def _has_compiled_itself(function: Any, old: Contents, now: Contents) -> bool:
    """A wrapper may hold itself, and put generated code in place of its own at its first call."""
    code = now.values[0]
    is_generated = code is not old.values[0] and code.co_filename.startswith("<")
    return is_generated and any(each is function for each in old.values)


def _differs(old: Contents, now: Contents) -> bool:
    return (
        len(old.values) != len(now.values)
        or any(map(is_not, old.values, now.values))
        or any(a is not b and type(a) is not int for a, b in zip(old.keys or (), now.keys or ()))
    )


def _identify(key: Any) -> Any:
    """Without hashing or comparing an object of the project's."""
    kind = type(key)
    return key if kind is str or kind is bytes or kind is int else (id(key),)


def _number(reading: object) -> object:
    counted = _COUNT.match(reading) if type(reading) is str else None
    return int(counted[1]) if counted else reading


def _is_a_variable(node: Node) -> bool:
    return node.scope is not None or any(parent.scope is not None for parent, _ in node.parents)


def _way_to(node: Node) -> list[Node]:
    """From the node itself up to the object that a variable holds."""
    way: dict[Node, None] = {}
    while node.scope is None and node.parents and node not in way:
        way[node] = None
        node = node.parents[0][0]
    return list(way)


def _holder(name: str, node: Node, key: Any) -> Holder:
    names, namespaces = set(), set()
    waiting, seen = [(node, key)], set()
    while waiting:
        node, key = waiting.pop()
        if node.scope is not None:
            names.add(str(key))
            namespaces.add(node)
        elif node not in seen:
            seen.add(node)
            waiting += node.parents
    groups = {each.group for each in namespaces}
    is_one_files = len(groups) == 1 and not any(map(_is_exposed, namespaces))
    return Holder(
        name,
        frozenset(names),
        file=next(iter(groups)).name if is_one_files else "",
        is_global=not groups or any(group.is_library for group in groups),
    )


def _is_exposed(namespace: Node) -> bool:
    """Whether any code but a test file's own can come to it."""
    exposed = namespace.group.exposed
    if not namespace.group.is_test_file or namespace in exposed:
        return True
    is_a_class = issubclass(type(namespace.target), type)
    return any(not (is_a_class and issubclass(type(each.target), type)) for each in exposed)


def _is_cached(target: Any, key: Any, was: Any, value: Any) -> bool:
    """Whether it is an entry that is made again when it is missing."""
    if type(target) is LRU_CACHE:
        return True
    if type(key) is not str or not (was is _MISSING or value is _MISSING):
        return False
    if key.isupper() and name_of(type(target)) == "django.conf.LazySettings":
        return True
    descriptors = (class_namespace(base).get(key) for base in type(target).__mro__)
    return any("cached" in type(each).__name__.lower() for each in descriptors)
