"""What an edit to a Python file changed: its layout, bodies of functions, or more."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile, zip_longest

from mouse.impact.python.imports import subclasses_in
from mouse.impact.python.outline import (
    Definition,
    Function,
    functions_in,
    indentation,
    lines_of,
    sole_definition,
)
from mouse.impact.python.syntax import inner_statements, parse
from mouse.model.edits import Body, Depth, Edit, Patch

_MOST_SWAPPED = 200  # each body is padded to its place in the file
_WORD = re.compile(r"\w+")
_ASSIGNMENT = re.compile(r"""\s*(\w+\s*(:.*)?=|["']).*""")


def compare(path: str, old: bytes, before: list[Function] | None, new: bytes) -> Edit:
    old_lines, new_lines = lines_of(old), lines_of(new)
    if before is None or old_lines is None or new_lines is None:
        return Edit(path=path, kind="modified", depth=Depth.CODE)
    after = (
        _after_edit_inside_one(before, old_lines, new_lines)
        or _after_edit_between(before, old_lines, new_lines)
        or functions_in(new)
    )
    if after is None:
        return Edit(path=path, kind="modified", depth=Depth.CODE)

    earlier = dict(_numbered(before))
    changed: list[str] = []
    bodies: list[Body] = []
    moves: list[tuple[int, int]] = []
    beyond_bodies = False
    for key, function in _numbered(after):
        was = earlier.pop(key, None)
        if was is None:
            changed.append(function.name)
            continue
        moves += [(was.first, function.first - was.first), (was.last + 1, function.last - was.last)]
        if was.text(old_lines) == function.text(new_lines):
            continue
        depth = _depth(sole_definition(was, old_lines), sole_definition(function, new_lines))
        beyond_bodies |= depth is Depth.CODE
        if depth is not Depth.LAYOUT:
            changed.append(function.name)
        if len(bodies) > _MOST_SWAPPED:
            continue
        bodies.append(
            Body(
                name=function.name,
                old_line=was.first,
                old_source=was.alone(old_lines),
                new_source=function.alone(new_lines),
            )
        )
    changed += [function.name for function in earlier.values()]

    rebound = _rebound_names(_skeleton(before, old_lines), _skeleton(after, new_lines))
    if beyond_bodies or rebound is not None:
        users = _users(rebound or set(), after, new_lines)
        return Edit(
            path=path,
            kind="modified",
            depth=Depth.CODE,
            functions=(*changed,),
            users=users,
            is_in_functions=rebound is None,
            changes_subclasses=subclasses_in(old) != subclasses_in(new),
        )
    patch = Patch(bodies=tuple(bodies), moves=tuple(sorted(moves)))
    return Edit(
        path=path,
        kind="modified",
        depth=Depth.BODIES if changed else Depth.LAYOUT,
        functions=tuple(changed),
        is_in_functions=True,
        moves_code=not changed and not _only_comments_differ(old_lines, new_lines),
        patch=patch if len(bodies) <= _MOST_SWAPPED else None,
    )


def _only_comments_differ(old: list[str], new: list[str]) -> bool:
    """Given equal syntax trees: whether all code is spelt as it was, and on the same line."""
    return all(
        one == other or (_code_of(one) == _code_of(other) and "\\" not in one + other)
        for one, other in zip_longest(old, new, fillvalue="")
    )


def _code_of(line: str) -> str:
    code = line.partition("#")[0]
    is_unsure = '"' in code or "'" in code or line.startswith("#!")  # the `#` may be in a string
    return (line if is_unsure else code).rstrip()


def _after_edit_inside_one(
    before: list[Function], old: list[str], new: list[str]
) -> list[Function] | None:
    """The new outline without parsing the file, which would be most of the wait for a result."""
    growth = len(new) - len(old)
    same = _lines_alike(old, new)
    for index, function in enumerate(before):
        if function.first <= same <= function.last and function.last + growth >= function.first:
            if old[function.last :] != new[function.last + growth :]:
                return None
            grown = function._replace(last=function.last + growth)
            node = sole_definition(grown, new)
            length = grown.headers.count("\n") + grown.last - grown.first + 1
            if not node or node.name != function.name.rpartition(".")[2]:
                return None
            if node.end_lineno != length:  # it now ends in blank lines or comments
                return None
            return [*before[:index], grown, *_moved(before[index + 1 :], growth)]
    return None


def _after_edit_between(
    before: list[Function], old: list[str], new: list[str]
) -> list[Function] | None:
    """The same for one line that is rewritten outside every function, such as a constant's."""
    line = _lines_alike(old, new)
    if len(old) != len(new) or old[line + 1 :] != new[line + 1 :]:
        return None
    if any(function.first <= line + 1 <= function.last for function in before):
        return None
    is_plain = all(_ASSIGNMENT.match(text[line]) for text in (old, new))
    same_block = indentation(old[line]) == indentation(new[line])
    return before if is_plain and same_block and parse(_skeleton(before, new)) else None


def _lines_alike(old: list[str], new: list[str]) -> int:
    return next((n for n, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), 0)


def _moved(functions: list[Function], lines: int) -> list[Function]:
    return [each._replace(first=each.first + lines, last=each.last + lines) for each in functions]


def _numbered(functions: list[Function]) -> Iterator[tuple[tuple[str, int], Function]]:
    """Overloads and property setters share a name."""
    seen: Counter[str] = Counter()
    for function in functions:
        seen[function.name] += 1
        yield (function.name, seen[function.name]), function


def _depth(old: Definition | None, new: Definition | None) -> Depth:
    if old is None or new is None or _header(old) != _header(new):
        return Depth.CODE
    same = list(map(ast.dump, old.body)) == list(map(ast.dump, new.body))
    return Depth.LAYOUT if same else Depth.BODIES


def _header(node: Definition) -> list[object]:
    parts = [node.args, node.returns, *node.decorator_list, *getattr(node, "type_params", ())]
    return [type(node), ast.get_docstring(node, clean=False), *(p and ast.dump(p) for p in parts)]


def _skeleton(functions: list[Function], lines: list[str]) -> str:
    """The file with each function cut down to its name."""
    kept: list[str] = []
    position = 0
    for function in functions:
        kept += lines[position : function.first - 1]
        name = function.name.rpartition(".")[2]
        kept.append(f"{indentation(lines[function.first - 1])}def {name}(): pass")
        position = function.last
    return "\n".join(kept + lines[position:])


def _rebound_names(old: str, new: str) -> set[str] | None:
    """The names in statements that differ, a class's with a dot; None if nothing differs."""
    if old == new:
        return None
    old_tree, new_tree = parse(old), parse(new)
    if old_tree is None or new_tree is None:
        return set()
    old_tree, new_tree = _without_common(old_tree, old, new_tree, new)
    if ast.dump(old_tree) == ast.dump(new_tree):
        return None
    return {name for _, name in set(_bindings(old_tree, "")) ^ set(_bindings(new_tree, ""))}


def _without_common(
    old_tree: ast.Module, old: str, new_tree: ast.Module, new: str
) -> tuple[ast.Module, ast.Module]:
    """Dumping a tree costs more than parsing it, so statements on unchanged lines are left out."""
    old_lines, new_lines = old.split("\n"), new.split("\n")
    head = _lines_alike(old_lines, new_lines)
    tail = _lines_alike(old_lines[head:][::-1], new_lines[head:][::-1])
    pairs = list(zip(old_tree.body, new_tree.body, strict=False))
    start = sum(
        1
        for _ in takewhile(lambda p: max(p[0].end_lineno or 0, p[1].end_lineno or 0) <= head, pairs)
    )

    def is_in_tail(pair: tuple[ast.stmt, ...]) -> bool:
        firsts = [min(n.lineno for n in [s, *getattr(s, "decorator_list", ())]) for s in pair]
        from_end = len(old_lines) - firsts[0], len(new_lines) - firsts[1]
        return from_end[0] == from_end[1] < tail

    backwards = zip(old_tree.body[start:][::-1], new_tree.body[start:][::-1], strict=False)
    end = sum(1 for _ in takewhile(is_in_tail, backwards))
    old_kept, new_kept = (tree.body[start : len(tree.body) - end] for tree in (old_tree, new_tree))
    return ast.Module(old_kept, []), ast.Module(new_kept, [])


def _bindings(node: ast.AST, scope: str) -> Iterator[tuple[str, str]]:
    for statement in inner_statements(node):
        if isinstance(statement, ast.ClassDef):
            inner = f"{scope}{statement.name}."
            header = [*statement.bases, *statement.keywords, *statement.decorator_list]
            yield str(list(map(ast.dump, header))), inner
            yield from _bindings(statement, inner)
        elif isinstance(statement, Definition):
            # An added or removed override changes its class for whoever calls the name.
            yield from ((scope + statement.name, name) for name in (scope, statement.name) if name)
        elif any(inner_statements(statement)):
            yield from _bindings(statement, scope)
        else:
            for part in ast.walk(statement):
                if isinstance(part, ast.alias):
                    source = getattr(statement, "module", "")
                    yield f"{source} {part.name}", (part.asname or part.name).partition(".")[0]
                elif isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                    meaning = scope + ast.dump(statement)
                    yield from ((meaning, name) for name in (scope, part.id) if name)


def _users(names: set[str], functions: list[Function], lines: list[str]) -> tuple[str, ...]:
    classes = tuple(name for name in names if name.endswith("."))
    mentioning = [
        function.name
        for function in (functions if names else ())
        if not names.isdisjoint(_WORD.findall("\n".join(function.text(lines))))
    ]
    members = [function.name for function in functions if function.name.startswith(classes)]
    return tuple(dict.fromkeys(mentioning + members))
