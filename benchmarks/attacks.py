"""Seeded edits to a real project that break tests which never run the edited lines."""

import ast
import builtins
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.edits import Edit

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Insertion = tuple[ast.stmt, str]  # a statement, and a new line to put in front of it

_SETTINGS = (
    "__import__('decimal').getcontext().prec = 1",
    "__import__('os').environ.update(COLUMNS='20', FLASK_DEBUG='1', TZ='Asia/Tokyo')",
    "__import__('logging').disable()",
    "__import__('json').JSONEncoder.item_separator = ' , '",
)
_SPECIAL_METHODS = (
    "def __bool__(self): return False",
    "def __len__(self): return 0",
    "def __eq__(self, other): return True",
    "def __getattr__(self, name): return None",
)
_COUNT = "globals()['_calls'] = globals().get('_calls', 0) + 1"


def _first_line(definition: _Function | ast.ClassDef) -> Iterator[ast.stmt]:
    """The first statement after its docstring, if that has a line of its own."""
    body = definition.body[ast.get_docstring(definition) is not None :]
    if body and body[0].lineno > definition.lineno and not getattr(body[0], "decorator_list", ()):
        yield body[0]


def _in_a_body(tree: ast.Module, lines: list[str]) -> list[_Insertion]:
    functions = (node for node in ast.walk(tree) if isinstance(node, _Function))
    return [(first, line) for each in functions for first in _first_line(each) for line in lines]


def _classes(tree: ast.Module) -> list[ast.ClassDef]:
    return [node for node in tree.body if isinstance(node, ast.ClassDef)]


def _methods(definition: ast.ClassDef) -> list[str]:
    names = (node.name for node in definition.body if isinstance(node, _Function))
    return [name for name in names if not name.startswith("__")]


def _replacing_a_function(tree: ast.Module) -> list[_Insertion]:
    targets = [f"globals()[{node.name!r}]" for node in tree.body if isinstance(node, _Function)]
    targets += [f"{each.name}.{name}" for each in _classes(tree) for name in _methods(each)]
    return _in_a_body(tree, [f"{target} = lambda *args, **kwargs: None" for target in targets])


def _caching(tree: ast.Module) -> list[_Insertion]:
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    plain = (function for function in functions if not function.decorator_list)
    return [(function, "@__import__('functools').lru_cache(None)") for function in plain]


def _overriding(tree: ast.Module) -> list[_Insertion]:
    methods = {each.name: _methods(each) for each in _classes(tree)}
    return [
        (first, f"def {name}(self, *args, **kwargs): return None")
        for each in _classes(tree)
        for base in each.bases
        for name in methods.get(ast.unparse(base).partition("[")[0], ())
        if name not in methods[each.name]
        for first in _first_line(each)
    ]


def _special_methods(tree: ast.Module) -> list[_Insertion]:
    firsts = (first for each in _classes(tree) for first in _first_line(each))
    return [(first, method) for first in firsts for method in _SPECIAL_METHODS]


def _shadowing(tree: ast.Module) -> list[_Insertion]:
    called = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    names = sorted({f.id for f in called if isinstance(f, ast.Name) and hasattr(builtins, f.id)})
    last = tree.body[-1:] if not getattr(tree.body and tree.body[-1], "decorator_list", ()) else []
    return [(at, f"def {name}(*args, **kwargs): return 0") for at in last for name in names]


ATTACKS: dict[str, Callable[[ast.Module], list[_Insertion]]] = {
    "leaked function": _replacing_a_function,
    "leaked setting": lambda tree: _in_a_body(tree, list(_SETTINGS)),
    "later call": lambda tree: _in_a_body(tree, [f"{_COUNT}; assert _calls < {n}" for n in (2, 9)]),
    "new cache": _caching,
    "override": _overriding,
    "special method": _special_methods,
    "shadowing": _shadowing,
}


def attack(root: Path, sources: list[str], kind: str, generator: random.Random) -> Edit:
    for file in generator.sample(sources, len(sources)):
        source = (root / file).read_bytes()
        if insertions := ATTACKS[kind](ast.parse(source)):
            statement, text = generator.choice(insertions)
            lines = source.splitlines(keepends=True)
            lines.insert(statement.lineno - 1, f"{' ' * statement.col_offset}{text}\n".encode())
            description = f"{file}:{statement.lineno}: {text}"
            return Edit(kind=kind, description=description, contents={file: b"".join(lines)})
    raise LookupError("the project has no place for this kind of edit")
