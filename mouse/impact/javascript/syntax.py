"""JavaScript and TypeScript as tree-sitter sees them. It is loaded when the first file is parsed."""

import json
import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from mouse.impact.nodes import parts, text

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

COMPONENT_SUFFIXES = (".vue", ".svelte")
TYPED_SUFFIXES = (".ts", ".tsx", ".mts", ".cts")
PLAIN_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs")
SUFFIXES = (*TYPED_SUFFIXES, *PLAIN_SUFFIXES, *COMPONENT_SUFFIXES)

_SCRIPT = re.compile(rb"""<script\b(?:"[^"]*"|'[^']*'|[^'">])*>(.*?)</script\s*>""", re.S | re.I)
_JSX_SCRIPT = re.compile(rb"""lang=["']?[jt]sx""")


class Parsed(NamedTuple):
    root: "Node"
    dialect: str

    def all(self, *kinds: str) -> list["Node"]:
        """The nodes of these kinds, in the order of the source."""
        from tree_sitter import QueryCursor

        found = QueryCursor(_query(self.dialect, kinds)).captures(self.root).get("it", [])
        return sorted(found, key=lambda node: node.start_byte)


def parse(path: str, content: bytes) -> Parsed:
    from tree_sitter import Parser

    if path.endswith(COMPONENT_SUFFIXES):
        dialect = "tsx" if _JSX_SCRIPT.search(content) else "typescript"
        content = _scripts_alone(content)
    elif path.endswith(TYPED_SUFFIXES):
        dialect = "tsx" if path.endswith("x") else "typescript"
    else:
        dialect = "javascript"
    return Parsed(Parser(_grammar(dialect)).parse(content).root_node, dialect)


def literal(node: "Node | None") -> str | None:
    """The value of a string that has no substitutions or escapes."""
    if node is None or node.type not in ("string", "template_string"):
        return None
    is_plain = all(child.type == "string_fragment" for child in node.named_children)
    return text(node)[1:-1] if is_plain else None


def settings_in(content: bytes) -> dict[str, Any]:
    """A JSON object, which may have comments and trailing commas. Empty if it is none."""
    source = content.decode("utf-8-sig", "replace")
    try:
        try:
            found = json.loads(source)
        except ValueError:
            found = _value(parse(".js", f"({source}\n)".encode()).root)
    except RecursionError:
        return {}
    return found if isinstance(found, dict) else {}


def _value(node: "Node | None") -> object:
    inner = parts(node)
    if node is None or node.type == "string":
        return literal(node)
    if node.type == "array":
        return [_value(item) for item in inner]
    if node.type == "object":
        field = type(node).child_by_field_name
        keys = (literal(field(pair, "key")) for pair in inner)
        return {k: _value(field(pair, "value")) for k, pair in zip(keys, inner, strict=True) if k}
    return _value(inner[0]) if inner else None


def _scripts_alone(content: bytes) -> bytes:
    """Each at its own lines."""
    pieces, end = [], 0
    for script in _SCRIPT.finditer(content):
        pieces += [b";" + b"\n" * content.count(b"\n", end, script.start(1)), script[1]]
        end = script.end(1)
    return b"".join(pieces)


@cache
def _grammar(dialect: str) -> "Language":
    import tree_sitter_javascript
    import tree_sitter_typescript
    from tree_sitter import Language

    grammars = {
        "javascript": tree_sitter_javascript.language,
        "typescript": tree_sitter_typescript.language_typescript,
        "tsx": tree_sitter_typescript.language_tsx,
    }
    return Language(grammars[dialect]())


@cache
def _query(dialect: str, kinds: tuple[str, ...]) -> "Query":
    from tree_sitter import Query

    return Query(_grammar(dialect), f"[{' '.join(f'({kind})' for kind in kinds)}] @it")
