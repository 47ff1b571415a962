"""Seeded edits outside function bodies: to definitions, to data and settings, and to the tree."""

import ast
import random
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle
from pathlib import Path

from benchmarks.edits import Contents, Edit, replaced

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Site = tuple[ast.expr | ast.stmt | ast.arg, str]  # a node, and the text that replaces it


def _other_value(node: ast.expr | None) -> Iterator[_Site]:
    match node:
        case ast.Constant(value=bool(truth)):
            yield node, str(not truth)
        case ast.Constant(value=int(number)):
            yield node, str(number + 1)
        case ast.Constant(value=str(text)):
            yield node, repr(f"{text}_")
        case ast.Constant(value=None):
            yield node, "1"
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            yield from (site for item in items[:1] for site in _other_value(item))
        case ast.Dict(values=values):
            yield from (site for value in values[:1] for site in _other_value(value))


def _functions(tree: ast.Module) -> Iterator[_Function]:
    return (node for node in ast.walk(tree) if isinstance(node, _Function))


def _assigned(statements: Iterable[ast.stmt]) -> Iterator[_Site]:
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            yield from _other_value(statement.value)


def _signatures(tree: ast.Module) -> Iterator[_Site]:
    for function in _functions(tree):
        for argument in [*function.args.args[1:], *function.args.kwonlyargs]:
            yield argument, f"{argument.arg}_"


def _defaults(tree: ast.Module) -> Iterator[_Site]:
    for function in _functions(tree):
        for default in [*function.args.defaults, *function.args.kw_defaults]:
            yield from _other_value(default)


def _class_attributes(tree: ast.Module) -> Iterator[_Site]:
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            yield from _assigned(node.body)


def _decorators(tree: ast.Module) -> Iterator[_Site]:
    for function in _functions(tree):
        for decorator in function.decorator_list:
            if "overload" not in ast.unparse(decorator):
                yield decorator, "(lambda function: function)"


def _imports(tree: ast.Module) -> Iterator[_Site]:
    for statement in tree.body:
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if is_import and getattr(statement, "module", "") != "__future__":
            yield statement, "pass"


def _fixtures(tree: ast.Module) -> Iterator[_Site]:
    for function in _functions(tree):
        if any("fixture" in ast.unparse(decorator) for decorator in function.decorator_list):
            for node in ast.walk(function):
                if isinstance(node, ast.Return | ast.Yield) and node.value:
                    yield node.value, "None"


def _assertions(tree: ast.Module) -> Iterator[_Site]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert):
            yield node.test, f"not ({ast.unparse(node.test)})"


_IN_SOURCES: dict[str, Callable[[ast.Module], Iterator[_Site]]] = {
    "signature": _signatures,
    "default": _defaults,
    "constant": lambda tree: _assigned(tree.body),
    "class attribute": _class_attributes,
    "decorator": _decorators,
    "import": _imports,
}
_IN_TESTS: dict[str, Callable[[ast.Module], Iterator[_Site]]] = {
    "fixture": _fixtures,
    "test": _assertions,
}
_CONFTEST_ADDITIONS = (
    "import pytest\n\n@pytest.fixture(autouse=True)\ndef strict(request):\n"
    "    assert len(request.node.originalname) % {number}\n",
    "def pytest_itemcollected(item):\n"
    "    if not len(item.originalname) % {number}:\n        item.add_marker('skip')\n",
)
_SETTINGS = (
    "python_functions = test_[a-{letter}]*",
    "python_files = test_[a-{letter}]*.py",
    "addopts = -k 'not {letter}_'",
    "usefixtures = missing_{letter}",
)


class Reshapings:
    def __init__(self, root: Path, sources: list[str], seed: int) -> None:
        self._root = root
        self._random = random.Random(seed)
        self._sources = sources
        files = sorted(p.relative_to(root) for p in root.rglob("*") if p.is_file())
        files = [p for p in files if not any(part.startswith((".", "__pyc")) for part in p.parts)]
        in_tests = [p.as_posix() for p in files if "tests" in p.parts and p.parts[0] != "examples"]
        self._tests = [
            p for p in in_tests if Path(p).name.startswith("test_") and p.endswith(".py")
        ]
        conftests = [p.as_posix() for p in files if p.name == "conftest.py"]
        self._conftest = min(conftests, key=len, default="tests/conftest.py")
        self._has_fixtures = bool(conftests)
        self._data = [p for p in in_tests if not p.endswith(".py")] or [
            p.name for p in files if p.as_posix().startswith("README")
        ]
        self.makers: dict[str, Callable[[], tuple[str, Contents]]] = {
            "conftest.py": self._change_conftest,
            "data file": self._change_data,
            "config": self._change_config,
            "file added": self._add,
            "file deleted": self._delete,
            "file renamed": self._rename,
            "comment": self._comment,
        }

    @property
    def kinds(self) -> list[str]:
        return [*_IN_SOURCES, *_IN_TESTS, *self.makers]

    def make(self, kind: str) -> Edit:
        kind = "test" if kind == "fixture" and not self._has_fixtures else kind
        if kind in self.makers:
            description, contents = self.makers[kind]()
        elif kind in _IN_SOURCES:
            description, contents = self._at_a_site(self._sources, _IN_SOURCES[kind])
        else:
            files = [*self._tests, self._conftest]
            description, contents = self._at_a_site(files, _IN_TESTS[kind])
        return Edit(kind=kind, description=description, contents=contents)

    def _read(self, path: str) -> bytes:
        file = self._root / path
        return file.read_bytes() if file.exists() else b""

    def _at_a_site(
        self, files: list[str], sites_in: Callable[[ast.Module], Iterator[_Site]]
    ) -> tuple[str, Contents]:
        for file in self._random.sample(files, len(files)):
            sites = sites_in(ast.parse(self._read(file)))
            if one_line := [site for site in sites if site[0].lineno == site[0].end_lineno]:
                node, text = self._random.choice(one_line)
                line, content = replaced(self._read(file), node, text)
                return f"{file}:{node.lineno}: {line}", {file: content}
        raise LookupError("the project has no place for this kind of edit")

    def _change_conftest(self) -> tuple[str, Contents]:
        addition = self._random.choice(_CONFTEST_ADDITIONS).format(
            number=self._random.randint(7, 31)
        )
        content = self._read(self._conftest) + b"\n\n" + addition.encode()
        return f"{self._conftest}: {' '.join(addition.split())}", {self._conftest: content}

    def _change_data(self) -> tuple[str, Contents]:
        file = self._random.choice(self._data)
        return f"{file}: cut in half", {file: self._read(file)[: len(self._read(file)) // 2] + b"!"}

    def _change_config(self) -> tuple[str, Contents]:
        setting = self._random.choice(_SETTINGS).format(
            letter=self._random.choice("cdefghijklmnop")
        )
        paths = Path(self._conftest).parent.as_posix()
        return f"pytest.ini: {setting}", {
            "pytest.ini": f"[pytest]\ntestpaths = {paths}\n{setting}\n".encode()
        }

    def _add(self) -> tuple[str, Contents]:
        model = Path(self._random.choice(self._tests))
        file = model.with_stem(f"{model.stem}_again").as_posix()
        content = self._read(model.as_posix()) + b"\n\ndef test_new():\n    assert 1 == 2\n"
        return f"{file}: added", {file: content}

    def _delete(self) -> tuple[str, Contents]:
        file = self._random.choice(self._random.choice([self._sources, self._tests]))
        return f"{file}: deleted", {file: None}

    def _rename(self) -> tuple[str, Contents]:
        file = self._random.choice(self._random.choice([self._sources, self._tests]))
        renamed = file.removesuffix(".py") + "_moved.py"
        return f"{file}: renamed", {file: None, renamed: self._read(file)}

    def _comment(self) -> tuple[str, Contents]:
        file = self._random.choice(self._sources)
        return f"{file}: a comment", {file: b"# A remark.\n\n" + self._read(file)}


def definition_edits(root: Path, sources: list[str], seed: int) -> Iterator[Edit]:
    """One line outside any function's body, of each kind in turn."""
    return map(Reshapings(root, sources, seed).make, cycle(_IN_SOURCES))
