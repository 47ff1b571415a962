"""The functions of a JavaScript or TypeScript file, and which of them an edit changed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mouse.impact.javascript.syntax import TYPED_SUFFIXES, parse
from mouse.impact.nodes import text
from mouse.model.edits import Depth, Edit
from mouse.model.sources import Span

if TYPE_CHECKING:
    from tree_sitter import Node

FUNCTIONS = (
    "arrow_function",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
)
_NAMING_FIELDS = {
    "assignment_expression": "left",
    "field_definition": "property",
    "pair": "key",
    "public_field_definition": "name",
    "variable_declarator": "name",
}
_CLASSES = ("abstract_class_declaration", "class", "class_declaration")


def spans(path: str, content: bytes) -> list[Span]:
    return [
        Span(name, node.start_point[0] + 1, node.end_point[0] + 1)
        for name, node in _outermost(path, content)
    ]


def compare(path: str, old: bytes, new: bytes) -> Edit:
    """Even a comment can be code, as `@vitest-environment` is, so no edit is mere layout."""
    before, after = (
        [(name, node.text) for name, node in _outermost(path, content)] for content in (old, new)
    )
    changed = set(before) ^ set(after)
    names = dict.fromkeys(name for name, source in after + before if (name, source) in changed)
    return Edit(
        path=path,
        kind="modified",
        depth=Depth.CODE,
        functions=(*names,),
        keeps_types=path.endswith(TYPED_SUFFIXES) and _surface(path, old) == _surface(path, new),
    )


def _surface(path: str, content: bytes) -> list[bytes]:
    """All that another file's types can depend on: not a body whose return type is written."""
    parsed = parse(path, content)
    pieces, end = [], 0
    for node in [] if parsed.root.has_error else parsed.all(*FUNCTIONS):
        body = node.child_by_field_name("body")
        if body and node.child_by_field_name("return_type") and body.start_byte >= end:
            pieces.append(content[end : body.start_byte])
            end = body.end_byte
    return [*pieces, content[end:]]


def _outermost(path: str, content: bytes) -> Iterator[tuple[str, "Node"]]:
    """Functions that have a name, and lie in no other that has."""
    end = 0
    for node in parse(path, content).all(*FUNCTIONS):
        if node.start_byte >= end and (name := _name_of(node)):
            end = node.end_byte
            yield name, node


def _name_of(function: "Node") -> str:
    name, outer = text(function.child_by_field_name("name")), function.parent
    if outer and outer.type in _NAMING_FIELDS:
        name = text(outer.child_by_field_name(_NAMING_FIELDS[outer.type]))
    elif outer and outer.type == "export_statement":
        name = name or "default"
    while name and outer:
        if outer.type in _CLASSES and (owner := text(outer.child_by_field_name("name"))):
            return f"{owner}.{name}"
        outer = outer.parent
    return name
