"""The names whose meaning an edit outside function bodies changes, in every loaded module."""

import ast
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from mouse.impact.python.definitions import Statement, statements
from mouse.impact.python.outline import Definition
from mouse.impact.python.syntax import parse
from mouse.model.recording import Module

_NAMESPACE_READERS = frozenset({"globals", "locals", "vars", "eval", "exec", "dir"})
_CALLED_AT_IMPORT = frozenset({"__init_subclass__", "__set_name__", "__class_getitem__"})
_MOST_MODULES = 300  # to parse for one edit


class UntraceableError(Exception):
    """The edit's effect cannot be followed by name. The message says why."""


@dataclass
class ChangedNames:
    names: set[str] = field(default_factory=set)
    classes: set[str] = field(default_factory=set)  # as `path::Class.`
    functions: set[str] = field(default_factory=set)  # as `path::name`, with another header
    modules: set[str] = field(default_factory=set)  # their namespaces differ, and may fail to load
    test_files: set[str] = field(default_factory=set)  # whose own statements use the names
    has_method_headers: bool = False


class NameTracer:
    def __init__(
        self,
        modules: Mapping[str, Module],
        read: Callable[[str], bytes | None],
        is_test_file: Callable[[str], bool],
        files: Iterable[str],
    ) -> None:
        self._files = files
        self._modules = modules
        self._read = read
        self._is_test_file = is_test_file
        self._statements: dict[str, list[Statement]] = {}
        self._own: dict[str, set[str]] = {}  # the changed variables of each module
        self._done: set[tuple[str, int]] = set()
        self._added: set[tuple[str, tuple[str, ...], str]] = set()  # or removed: a class's members
        self.changed = ChangedNames()

    def add_edit(self, path: str, old: bytes, new: bytes) -> None:
        """Raises UntraceableError."""
        before, after = self._parse(path, old), self._parse(path, new)
        self._statements[path] = after
        self._added |= _members(path, before) ^ _members(path, after)
        for statement in _differences(path, before, after):
            binds = statement.binds
            is_new = (path, statement.classes, *binds) in self._added
            if isinstance(statement.node, ast.ClassDef) and not is_new:
                raise UntraceableError(f"a class of {path} has other bases or decorators")
            if isinstance(statement.node, ast.Import | ast.ImportFrom):
                binds = _changed_imports(path, statement, before, after, self._is_a_module)
            elif "__all__" in binds:
                binds |= _exported(path, before) ^ _exported(path, after)
            self._mark(path, statement, binds)
        self._follow()

    def _is_a_module(self, name: str) -> bool:
        return any(f"/{name}." in file or f"/{name}/" in file for file in self._files)

    def _follow(self) -> None:
        """To whatever is derived from the names at import."""
        changed, count = self.changed, None
        while count != (count := (len(self._done), len(changed.names))):
            for path, module in self._modules.items():
                if path in changed.modules or not module.names.isdisjoint(changed.names):
                    self._follow_in(path)

    def _follow_in(self, path: str) -> None:
        changed = self.changed
        if path not in self._statements:
            if len(self._statements) > _MOST_MODULES:
                raise UntraceableError("too many modules use its names")
            self._statements[path] = self._parse(path, self._read(path))
        found = self._statements[path]
        has_star = any("*" in statement.binds for statement in found)
        for number, statement in enumerate(found):
            own = changed.names if has_star else self._own.get(path, set())
            is_a_list_of_names = statement.binds == {"__all__"}
            if (path, number) in self._done or (
                own.isdisjoint(statement.names)
                and (is_a_list_of_names or changed.names.isdisjoint(statement.attributes))
                and (path not in changed.modules or _NAMESPACE_READERS.isdisjoint(statement.names))
            ):
                continue
            binds = statement.binds
            if isinstance(node := statement.node, ast.ImportFrom):
                binds = frozenset(a.asname or a.name for a in node.names if a.name in changed.names)
                if binds <= self._own.get(path, set()):
                    continue
            else:
                self._done.add((path, number))
            self._mark(path, statement, binds)

    def _mark(self, path: str, statement: Statement, binds: frozenset[str]) -> None:
        changed, node = self.changed, statement.node
        is_an_import = isinstance(node, ast.Import | ast.ImportFrom)
        if self._is_test_file(path) and not is_an_import:
            changed.test_files.add(path)
        elif not statement.is_pure or any(name.startswith("pytest") for name in binds):
            raise UntraceableError(f"line {statement.line} of {path} runs code at import")
        changed.modules.add(path)
        classes = statement.classes
        if isinstance(node, Definition):
            changed.functions.add(f"{path}::{'.'.join([*classes, node.name])}")
            changed.has_method_headers |= bool(classes)
        if hooks := binds & _CALLED_AT_IMPORT:
            raise UntraceableError(f"{path} has another {min(hooks)}, which may run at import")
        if classes and not self._is_only_a_header(path, statement):
            changed.classes.add(f"{path}::{classes[0]}.")
            ordinary = (name for name in binds if not name.startswith("__"))
            binds = frozenset({*ordinary, classes[0], "__subclasses__"})
        elif "__getattr__" in binds:
            raise UntraceableError(f"{path} has a `__getattr__`, which answers for any name")
        changed.names |= binds
        self._own.setdefault(path, set()).update(binds)

    def _is_only_a_header(self, path: str, statement: Statement) -> bool:
        """Of an ordinary method that is there before and after, and is called in the same way."""
        node = statement.node
        if not isinstance(node, Definition) or node.name.startswith("__"):
            return False
        return not node.decorator_list and (path, statement.classes, node.name) not in self._added

    def _parse(self, path: str, source: bytes | None) -> list[Statement]:
        tree = None if source is None else parse(source)
        if tree is None:
            raise UntraceableError(f"{path} cannot be parsed")
        return list(statements(tree, self._modules.get(path, Module()).plain_classes))


def _members(path: str, found: list[Statement]) -> set[tuple[str, tuple[str, ...], str]]:
    return {(path, each.classes, name) for each in found for name in each.binds}


def _differences(path: str, before: list[Statement], after: list[Statement]) -> Iterator[Statement]:
    old, new = ([(each.classes, each.text) for each in found] for found in (before, after))
    common = Counter(old) & Counter(new)
    if [key for key in old if key in common] != [key for key in new if key in common]:
        raise UntraceableError(f"statements of {path} were reordered")
    return (each for each in (*before, *after) if (each.classes, each.text) not in common)


class _Import(NamedTuple):
    guard: str
    module: str
    name: str  # that is taken from the module, if one is
    bound: str


def _changed_imports(
    path: str,
    statement: Statement,
    before: list[Statement],
    after: list[Statement],
    is_a_module: Callable[[str], bool],
) -> frozenset[str]:
    """Importing another module, or no longer importing it, runs or leaves out its code."""
    old, new, own = set(_imports(before)), set(_imports(after)), set(_imports([statement]))
    changed = (old ^ new) & own
    kept = {each[:2] for each in old} & {each[:2] for each in new}
    for each in changed:
        is_standard = each.module.partition(".")[0] in sys.stdlib_module_names
        is_loaded = each[:2] in kept and not (each.name and is_a_module(each.name))
        if each.name == "*" or each.module == "__future__" or not (is_standard or is_loaded):
            raise UntraceableError(f"{path} has another import of {each.module}")
    return frozenset(each.bound for each in changed or own)


def _imports(found: list[Statement]) -> Iterator[_Import]:
    for statement in found:
        node, guard = statement.node, statement.guard
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield _Import(guard, alias.name, "", (alias.asname or alias.name).partition(".")[0])
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from (_Import(guard, module, a.name, a.asname or a.name) for a in node.names)


def _exported(path: str, found: list[Statement]) -> frozenset[str]:
    lists = [statement for statement in found if "__all__" in statement.binds]
    if len(lists) != 1 or lists[0].names:
        raise UntraceableError(f"`__all__` of {path} is not one plain list")
    return lists[0].attributes
