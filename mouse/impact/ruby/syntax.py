"""Ruby as tree-sitter sees it. It is loaded when the first file is parsed."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from mouse.impact.nodes import text
from mouse.model.sources import Span

if TYPE_CHECKING:
    from tree_sitter import Language, Node

METHODS = ("method", "singleton_method")
NAMESPACES = ("class", "module")


def parse(content: bytes) -> "Node":
    from tree_sitter import Parser

    return Parser(_grammar()).parse(content.removeprefix(b"\xef\xbb\xbf")).root_node


def walk(root: "Node") -> Iterator["Node"]:
    """In the order of the source."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(node.named_children)


def field(node: "Node", name: str) -> str:
    return text(node.child_by_field_name(name))


def own_name(node: "Node") -> str:
    """Of a class, a module or a method, without what it lies in."""
    return field(node, "name").rpartition("::")[2]


def spans(content: bytes) -> list[Span]:
    found, end = [], 0
    for node in walk(parse(content)):
        if node.type in METHODS and node.start_byte >= end:
            end, outer = node.end_byte, node.parent
            while outer and outer.type not in NAMESPACES:
                outer = outer.parent
            name = f"{own_name(outer)}.{own_name(node)}" if outer else own_name(node)
            found.append(Span(name, node.start_point[0] + 1, node.end_point[0] + 1))
    return found


@cache
def _grammar() -> "Language":
    import tree_sitter_ruby
    from tree_sitter import Language

    return Language(tree_sitter_ruby.language())
