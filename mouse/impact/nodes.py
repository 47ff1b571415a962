"""Reading tree-sitter's nodes, in any grammar."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node


def text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def parts(node: "Node | None") -> list["Node"]:
    return [child for child in node.named_children if child.type != "comment"] if node else []
