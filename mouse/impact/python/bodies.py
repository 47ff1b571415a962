"""What an edit inside a function can do that no test's inputs or state would show."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from mouse.impact.python.definitions import WORD, is_a_generator, last_name
from mouse.impact.python.names import UntraceableError
from mouse.impact.python.outline import Definition, functions_in, lines_of, sole_definition
from mouse.impact.python.syntax import parse
from mouse.model.edits import Edit

Pair = tuple[Definition | None, Definition | None]  # before and after
Parse = Callable[[], Definition | None]

_SETS_SOMETHING = re.compile(r"_*(set(?!$|attr|default$)|(un)?register|install|manual_seed)")
_DECIDES = re.compile(r":$|^\s*(return|raise|break|continue)\b")
_OUTPUT = frozenset({
    "debug", "info", "warn", "warning", "error", "exception", "critical", "log", "sleep",
    "write",
})  # fmt: skip


def edited_functions(edit: Edit, old: bytes, new: bytes) -> dict[str, list[Pair]]:
    """Raises UntraceableError."""
    found: dict[str, list[Pair]] = {}
    if edit.patch:
        for body in edit.patch.bodies:
            if body.name in edit.functions:
                pair = _definition_in(body.old_source), _definition_in(body.new_source)
                found.setdefault(body.name, []).append(pair)
        return found
    before, after = (_definitions(edit, source) for source in (old, new))
    for name in before.keys() | after.keys():
        was, now = before.get(name, []), after.get(name, [])
        if [text for text, _ in was] != [text for text, _ in now]:
            found[name] = [(node(), None) for _, node in was] + [(None, node()) for _, node in now]
    return found


def words_in(pairs: list[Pair]) -> set[str]:
    """Of the new versions."""
    return {word for _, new in pairs if new for word in WORD.findall(ast.unparse(new))}


def changed_words(pairs: list[Pair]) -> set[str]:
    """Of the lines that differ. Of all, if lines only move, or other ones may now be reached."""
    old, new = (
        [line for pair in pairs if (each := pair[side]) for line in ast.unparse(each).splitlines()]
        for side in (0, 1)
    )
    differing = (Counter(old) - Counter(new)) + (Counter(new) - Counter(old))
    if not differing or any(map(_DECIDES.search, differing)):
        differing.update(new)
    return {word for line in differing for word in WORD.findall(line)}


def changes_kind(pairs: list[Pair]) -> bool:
    """A generator that no test iterated has never run, and would once it is none."""
    return any(old and new and is_a_generator(old) != is_a_generator(new) for old, new in pairs)


def check_library_calls(name: str, pairs: list[Pair], libraries: frozenset[str]) -> None:
    """A library may keep a setting where Mouse cannot see it. Raises UntraceableError."""
    old, new = (
        {call: function for pair in pairs for call, function in _calls(pair[side], libraries)}
        for side in (0, 1)
    )
    for call, function in (old | new).items():
        if _SETS_SOMETHING.match(function) or (call in old) != (call in new):
            raise UntraceableError(f"{name} calls {function}, which may change a library's state")


def _calls(function: Definition | None, libraries: frozenset[str]) -> Iterator[tuple[str, str]]:
    """Those into a library that are made for their effect."""
    nodes = list(ast.walk(function)) if function else []
    imported = {(n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    discarded = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        root, name = call.func, last_name(call)
        while isinstance(root, ast.Attribute):
            root = root.value
        has_an_effect = _SETS_SOMETHING.match(name) or (call in discarded and name not in _OUTPUT)
        if has_an_effect and isinstance(root, ast.Name) and root.id in libraries | imported:
            yield ast.dump(call), name


def _definition_in(source: str) -> Definition:
    nodes = ast.walk(tree) if (tree := parse(source.lstrip("\n"))) else ()
    for node in nodes:
        if isinstance(node, Definition):
            return node
    raise UntraceableError("a function cannot be parsed alone")


def _definitions(edit: Edit, source: bytes) -> dict[str, list[tuple[list[str], Parse]]]:
    functions, lines = functions_in(source), lines_of(source)
    if functions is None or lines is None:
        raise UntraceableError(f"{edit.path} cannot be parsed")
    found: dict[str, list[tuple[list[str], Parse]]] = {}
    for each in functions:
        parsed = partial(sole_definition, each, lines)
        found.setdefault(each.name, []).append((each.text(lines), parsed))
    return found
