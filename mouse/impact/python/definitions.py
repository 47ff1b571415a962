"""A module's statements as definitions: what each binds and mentions, and whether it does more."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mouse.impact.python.outline import Definition
from mouse.impact.python.syntax import inner_statements

WORD = re.compile(r"[^\W\d]\w*")
# They return a new value, and do nothing else.
_PURE_CALLS = frozenset({
    "abs", "bool", "bytes", "chr", "compile", "count", "date", "datetime", "Decimal",
    "defaultdict", "deque", "dict", "dirname", "divmod", "encode", "enumerate", "escape",
    "field", "float", "format", "Fraction", "fromkeys", "frozenset", "getLogger", "int",
    "items", "join", "keys", "len", "list", "lower", "MappingProxyType", "max", "maketrans",
    "min", "namedtuple", "NewType", "object", "ord", "OrderedDict", "ParamSpec", "Path",
    "property", "range", "resolve", "round", "set", "sorted", "split", "splitlines", "str",
    "strip", "sum", "timedelta", "tuple", "TypeVar", "union", "upper", "values", "zip", "auto",
})  # fmt: skip
# They neither register what they decorate nor call it.
_PLAIN_DECORATORS = frozenset({
    "abstractmethod", "asynccontextmanager", "cache", "cached_property", "classmethod",
    "contextmanager", "dataclass", "deleter", "final", "getter", "lru_cache", "no_type_check",
    "overload", "override", "property", "setter", "staticmethod", "total_ordering", "unique",
})  # fmt: skip
_BUILT_IN_CLASSES = {name for name, value in vars(builtins).items() if isinstance(value, type)}


@dataclass(frozen=True)
class Statement:
    """One outside any function. A function stands for its header, and a class for its own."""

    text: str
    line: int
    classes: tuple[str, ...]  # that it lies in, or is
    binds: frozenset[str]
    names: frozenset[str]  # variables that it reads
    attributes: frozenset[str]  # and names that it takes from other modules and objects
    node: ast.AST
    is_pure: bool  # running it only binds its names
    guard: str = ""  # the text of the conditions that it lies under


def statements(
    parent: ast.AST, plain_classes: frozenset[str], classes: tuple[str, ...] = (), guard: str = ""
) -> Iterator[Statement]:
    for node in inner_statements(parent):
        inner, is_pure = classes, True
        if isinstance(node, ast.ClassDef):
            inner = (*classes, node.name)
            binds, parts = {node.name}, [*node.decorator_list, *node.bases, *node.keywords]
            known = plain_classes | _BUILT_IN_CLASSES
            is_pure = (node.name in known or {*map(last_name, node.bases)} <= known) and (
                _has_plain_decorators(node) and (node.name in known or not node.keywords)
            )
        elif isinstance(node, Definition):
            binds, parts = (
                {node.name},
                [*node.decorator_list, node.args, *filter(None, [node.returns])],
            )
            is_pure = _has_plain_decorators(node) and _has_only_pure_calls(node.args)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            binds, parts = {(a.asname or a.name).partition(".")[0] for a in node.names}, [node]
        elif any(inner_statements(node)):
            yield from _compound(node, plain_classes, classes, guard)
            continue
        else:
            binds, parts, is_pure = _stored(node), [node], _is_a_plain_binding(node)
        parts += getattr(node, "type_params", ())
        names, attributes = _mentioned(parts)
        text = "|".join([guard, type(node).__name__, *sorted(binds), *map(ast.dump, parts)])
        if isinstance(node, Definition):
            text += f"|{ast.get_docstring(node, clean=False)}|{is_a_generator(node)}"
        if _is_a_docstring(node):
            binds, attributes = {"__doc__"}, frozenset()
        line = getattr(node, "lineno", 0)
        yield Statement(
            text, line, inner, frozenset(binds), names, attributes, node, is_pure, guard
        )
        if isinstance(node, ast.ClassDef):
            for member in statements(node, plain_classes, inner, guard):
                yield member if is_pure else replace(member, is_pure=False)


def is_a_generator(function: Definition) -> bool:
    waiting: list[ast.AST] = list(function.body)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(node, Definition | ast.Lambda):
            waiting += ast.iter_child_nodes(node)
    return False


def last_name(node: ast.AST) -> str:
    """`lru_cache` for `functools.lru_cache(1)`."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def _compound(
    node: ast.AST, plain_classes: frozenset[str], classes: tuple[str, ...], guard: str
) -> Iterator[Statement]:
    """Its condition decides on every name that is bound within it."""
    parts = [
        child
        for child in ast.iter_child_nodes(node)
        if not isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case)
    ]
    text = "|".join([guard, type(node).__name__, *map(ast.dump, parts)])
    inner = [
        each
        for block in ("body", "orelse", "finalbody", "handlers", "cases")
        for each in statements(
            ast.Module(getattr(node, block, []), []), plain_classes, classes, f"{text}|{block}"
        )
    ]
    names, attributes = _mentioned(parts)
    if isinstance(node, ast.Try):  # whichever statement fails decides which of the others run
        names = names.union(*(each.names for each in inner))
        attributes = attributes.union(*(each.attributes for each in inner))
        text += "".join(each.text for each in inner)
    is_pure = isinstance(node, ast.If | ast.Try | ast.ExceptHandler) and all(
        [
            *map(_has_only_pure_calls, parts),
            *(each.is_pure and not _runs_a_module(each.node) for each in inner),
        ]
    )
    binds = frozenset().union(*(each.binds for each in inner))
    line = getattr(node, "lineno", 0)
    yield Statement(text, line, classes, binds, names, attributes, node, is_pure)
    yield from inner


def _runs_a_module(node: ast.AST) -> bool:
    """Other than one of the standard library's."""
    if isinstance(node, ast.ImportFrom):
        modules = ["." * node.level + (node.module or "")]
    else:
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
    return any(each.partition(".")[0] not in sys.stdlib_module_names for each in modules)


def _is_a_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_a_plain_binding(node: ast.AST) -> bool:
    if isinstance(node, ast.Pass) or _is_a_docstring(node):
        return True
    is_an_assignment = type(node).__name__ in ("Assign", "AnnAssign", "TypeAlias")
    changes_an_object = any(
        isinstance(part, ast.Attribute | ast.Subscript) and isinstance(part.ctx, ast.Store)
        for part in ast.walk(node)
    )
    return is_an_assignment and not changes_an_object and _has_only_pure_calls(node)


def _has_only_pure_calls(node: ast.AST) -> bool:
    calls = (part for part in ast.walk(node) if isinstance(part, ast.Call))
    return all(last_name(call) in _PURE_CALLS for call in calls)


def _has_plain_decorators(node: Definition | ast.ClassDef) -> bool:
    return all(last_name(each) in _PLAIN_DECORATORS for each in node.decorator_list)


def _stored(node: ast.AST) -> set[str]:
    names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return {name.id for name in names if not isinstance(name.ctx, ast.Load)}


def _mentioned(parts: list[ast.AST]) -> tuple[frozenset[str], frozenset[str]]:
    names, attributes = set(), set()
    for node in (node for part in parts for node in ast.walk(part)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.Attribute):
            attributes.add(node.attr)
        elif isinstance(node, ast.ImportFrom):
            attributes.update(alias.name for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            attributes.update(WORD.findall(node.value))
    return frozenset(names), frozenset(attributes)
