"""What a JavaScript or TypeScript file imports, as it is written there."""

import re
from collections.abc import Iterator
from enum import StrEnum, auto
from functools import cache, partial
from typing import TYPE_CHECKING

from mouse.impact.javascript.syntax import (
    COMPONENT_SUFFIXES,
    TYPED_SUFFIXES,
    Parsed,
    literal,
    parse,
)
from mouse.impact.nodes import parts, text
from mouse.model.sources import Scan

if TYPE_CHECKING:
    from tree_sitter import Node


class Way(StrEnum):
    LOADS = auto()
    MAY_LOAD = auto()  # `import()`, or a statement that a compiler may drop
    TYPES = auto()
    LOCATES = auto()  # a URL: one file, by its exact name
    MOCKS = auto()  # with the module's manual mock in `__mocks__`, or else by its shape
    REPLACES = auto()  # with a factory
    COMPUTES = auto()  # what follows is the call, and no specifier


Import = tuple[Way, str]

_LOADERS = re.compile(
    r"(module\.)?require(\.resolve)?|createRequire\(.*\)|import\.meta\.resolve|proxyquire|rewire"
    r"|esmock|(vi|vitest|jest)\.(importActual|requireActual)",
    re.S,
)
_MOCKERS = re.compile(
    r"(vi|vitest|jest)\b(.*\))?\s*\.(mock|doMock|unstable_mockModule|setMock|importMock"
    r"|requireMock|createMockFromModule)|(\w+\.)?mock\.module",
    re.S,
)
_GLOBS = re.compile(r"import\.meta\.glob\w*|require\.context")
_FACTORIES = ("arrow_function", "function_expression")
_LONGEST_QUOTE = 60
_LONGEST_CALLEE = 2000

_MAY_IMPORT = re.compile(rb"import|require|from|mock|reference|rewire", re.I)
_TEST = re.compile(rb"(?<![\w.$])(?:it|test)(?:\.\w+)*\s*[(`]")
_OWN_REQUIRE = re.compile(rb"([\w$]+)\s*=\s*(?:\w+\.)?createRequire\(")
_REFERENCE = re.compile(rb"""///\s*<reference\s+path=["']([^"'\n]+)""")
_BLOCK_SOURCE = re.compile(rb"""<(?:script|style|template)\b[^<>]*\ssrc=["']([^"'\n]+)""")
_PRAGMA = re.compile(rb"@(?:jest|vitest)-environment\s+(\.\S+)")
_QUOTED = re.compile(
    rb"""(?:\bfrom|\bimport|(?:import|require|[mM]ock|Actual)\s*\()\s*["']([^"'\s]+)["']"""
)
# As in `vi.importActual<typeof import("./cart")>(...)`, which the grammar takes for comparisons.
_MODULE_TYPE = re.compile(rb"""<\s*typeof\s+import\(\s*["']([^"'\n]+)["']\s*\)\s*>""")
_TYPE_STATEMENT = re.compile(r"(import|export)\s+type\s*(?!from\s*['\"])[\w{*$]")


def scan(path: str, content: bytes) -> Scan:
    found = set(_in_code(path, content)) if _MAY_IMPORT.search(content) else set()
    found.update((Way.TYPES, f"./{name}") for name in _matches(_REFERENCE, content))
    found.update((Way.LOADS, name) for name in _matches(_PRAGMA, content))
    if path.endswith(COMPONENT_SUFFIXES):
        found.update((Way.LOADS, name) for name in _matches(_BLOCK_SOURCE, content))
    if path.endswith(".vue"):  # its compiler makes props of imported types
        found = {(Way.LOADS if way is Way.TYPES else way, name) for way, name in found}
    return Scan(
        imports=sorted(f"{way} {name}" for way, name in found),
        test_count=len(_TEST.findall(content)),
        tests_itself=b"import.meta.vitest" in content,
    )


def imports_in(scanned: Scan) -> Iterator[Import]:
    for entry in scanned.imports:
        way, _, specifier = entry.partition(" ")
        yield Way(way), specifier


def _in_code(path: str, content: bytes) -> list[Import]:
    found = [(Way.TYPES, name) for name in _matches(_MODULE_TYPE, content)]
    content = _MODULE_TYPE.sub(b"<any>", content)
    parsed = parse(path, content)
    found += _statements(parsed, may_drop=path.endswith(TYPED_SUFFIXES))
    requires = _matches(_OWN_REQUIRE, content)
    for call in parsed.all("call_expression", "new_expression"):
        found += _called(call, requires)
    if parsed.root.has_error or path.endswith(COMPONENT_SUFFIXES):
        # Half typed, or newer than the grammar; and a template can import too.
        seen = {name for _, name in found}
        found += [(Way.LOADS, name) for name in _matches(_QUOTED, content) if name not in seen]
    return found


def _statements(parsed: Parsed, *, may_drop: bool) -> Iterator[Import]:
    values = cache(partial(_values_in, parsed))
    for statement in parsed.all("import_statement", "export_statement"):
        clause = next(iter(parts(statement)), None)
        holder = clause if clause and clause.type == "import_require_clause" else statement
        specifier = literal(holder.child_by_field_name("source"))
        if specifier is None:
            continue
        if _TYPE_STATEMENT.match(text(statement)):
            yield Way.TYPES, specifier
        elif may_drop and clause and clause.type == "import_clause":
            is_used = not values().isdisjoint(re.findall(r"[\w$]+", text(clause)))
            yield Way.LOADS if is_used else Way.MAY_LOAD, specifier
        else:
            yield Way.LOADS, specifier


def _values_in(parsed: Parsed) -> set[str]:
    """The names that are used outside imports, and not as types."""
    clauses = ("import_specifier", "import_clause", "namespace_import")
    names = parsed.all("identifier", "shorthand_property_identifier")
    return {text(name) for name in names if name.parent and name.parent.type not in clauses}


def _called(call: "Node", requires: list[str]) -> Iterator[Import]:
    function = call.child_by_field_name("function") or call.child_by_field_name("constructor")
    if function is None or function.end_byte - function.start_byte > _LONGEST_CALLEE:
        return
    callee = text(function).removeprefix("await ")  # which the grammar puts inside a generic call
    arguments = parts(call.child_by_field_name("arguments"))
    if not arguments:
        return
    first = arguments[0]
    if callee == "URL":
        if "import.meta" in text(arguments[-1]) and (name := literal(first)):
            yield Way.LOCATES, name
        return
    if callee == "import":
        way = Way.TYPES if _is_type(call) else Way.MAY_LOAD
    elif _LOADERS.fullmatch(callee) or callee in requires:
        way = Way.LOADS
    elif _MOCKERS.fullmatch(callee):
        way = Way.REPLACES if arguments[-1].type in _FACTORIES else Way.MOCKS
        if text(first.child_by_field_name("function")) == "import":
            first = next(iter(parts(first.child_by_field_name("arguments"))), first)
    elif _GLOBS.fullmatch(callee):
        way = Way.COMPUTES
    else:
        return
    specifier = literal(first)
    if specifier is None or way is Way.COMPUTES:
        yield Way.COMPUTES, " ".join(f"{callee}({text(first)[:_LONGEST_QUOTE]})".split())
    else:
        yield way, specifier


def _is_type(call: "Node") -> bool:
    """As in `typeof import("./cart")` and `let cart: import("./cart").Cart`."""
    outer = call.parent
    while outer and outer.type == "member_expression":
        outer = outer.parent
    return bool(outer and outer.type.startswith("type_") and outer.type != "type_assertion")


def _matches(pattern: re.Pattern[bytes], content: bytes) -> list[str]:
    return [found.decode(errors="replace") for found in pattern.findall(content)]
