"""The names that a Python file imports, and those by which it can be imported.

A name is dotted (`pkg.cart`), or a path from the project's root (`/src/pkg/cart`) where the
import leaves no doubt about the file.
"""

import ast
import re
from collections.abc import Iterator

from mouse.impact.python.syntax import all_statements, parse
from mouse.model.sources import Scan, Snapshot

# As in `mock.patch("pkg.cart.total")` or a settings file's `"pkg.wsgi:app"`.
# Not a file's name: `collect_ignore = ["slow.py"]` would tie every test to what that imports.
_QUOTED_NAME = re.compile(rb"""["']([A-Za-z_]\w*(?:\.\w+)+)(?<!\.py)["':]""")
_IMPORT_CALL = re.compile(rb"""(?:import_module|__import__|importorskip)\(\s*["']([\w.]+)["']""")
_COMPUTED_IMPORT = re.compile(rb"""__import__\((?!\s*["'][\w.]+["']\s*[,)])""")
_GLOBAL_HOOK = re.compile(rb"def pytest_|pytest_plugins\b|autouse")
_SUBCLASS = re.compile(
    rb"class (?<![^\r\n\f]class )(?!Test)([\w\x80-\xff]+)"
    rb"\((?!object\b|\)|[\w.]*(?:TestCase|Error|Exception)\b)"
)
_TEST = re.compile(rb"def test")
_IMPORT_STATEMENT = re.compile(
    rb"\b(?:from[ \t]+\S+[ \t]+)?import[ \t]+(?:\([^()]*\)|(?:\\\r?\n|[^\n;])+)"
)


def scan(path: str, content: bytes) -> Scan:
    folders = path.split("/")[:-1]
    names = {_rooted(folders[:depth]) for depth in range(1, len(folders) + 1)}  # its packages
    for statement in _import_statements(content):
        names.update(_imported(statement, folders))
    for quoted in _QUOTED_NAME.findall(content) + _IMPORT_CALL.findall(content):
        names.update(_with_packages(quoted.decode()))
    return Scan(
        imports=sorted(names),
        imports_anything=b"__import__(" in content and bool(_COMPUTED_IMPORT.search(content)),
        has_global_hooks=path.endswith("conftest.py") and bool(_GLOBAL_HOOK.search(content)),
        has_subclasses=bool(subclasses_in(content)),
        test_count=len(_TEST.findall(content)),
    )


def subclasses_in(content: bytes) -> set[bytes]:
    """Those made at import, which a base such as an ORM's may enter in a registry."""
    return set(_SUBCLASS.findall(content))


def names_of(path: str, files: Snapshot) -> Iterator[str]:
    parts = path.removesuffix(".py").split("/")
    if parts[-1] == "__init__":
        parts.pop()
    yield _rooted(parts)
    yield _rooted([*parts[:-1], "*"])
    # Any folder that is not itself a package may be on `sys.path`.
    for start in range(len(parts)):
        if not start or "/".join([*parts[:start], "__init__.py"]) not in files:
            yield ".".join(parts[start:])
            yield ".".join([*parts[start:-1], "*"])


def files_of_module(name: str, paths: list[str], files: Snapshot) -> list[str]:
    """`pkg/redis.py` is not `redis`."""
    module = re.compile(rf"(.*/)?{re.escape(name)}(\.py|/[^/]+\.py)")
    found = (match for path in paths if name in path and (match := module.fullmatch(path)))
    return [match[0] for match in found if f"{match[1] or ''}__init__.py" not in files]


def _import_statements(content: bytes) -> Iterator[ast.AST]:
    if tree := parse(content):
        yield from all_statements(tree)
        return
    # A half-typed file, or syntax that is newer than the Python that Mouse runs on.
    for statement in _IMPORT_STATEMENT.findall(content):
        if tree := parse(statement):
            yield from tree.body


def _imported(statement: ast.AST, folders: list[str]) -> Iterator[str]:
    if isinstance(statement, ast.Import):
        for alias in statement.names:
            yield from _with_packages(alias.name)
    elif isinstance(statement, ast.ImportFrom):
        module = statement.module.split(".") if statement.module else []
        if statement.level:
            base = folders[: max(0, len(folders) + 1 - statement.level)]
            yield from (_rooted(base + module[:depth]) for depth in range(len(module) + 1))
            yield from (_rooted([*base, *module, alias.name]) for alias in statement.names)
        else:
            for alias in statement.names:
                yield from _with_packages(".".join([*module, alias.name]))


def _with_packages(dotted: str) -> Iterator[str]:
    while dotted:
        yield dotted
        dotted = dotted.rpartition(".")[0]


def _rooted(parts: list[str]) -> str:
    return "/" + "/".join(parts)
