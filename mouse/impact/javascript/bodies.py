"""The bodies of a JavaScript or TypeScript module's functions, and edits that stay within them."""

import re
from typing import TYPE_CHECKING

from mouse.impact.bodies import Body, BodyEdit, NotInBodiesError, differences
from mouse.impact.javascript.functions import FUNCTIONS, compare
from mouse.impact.javascript.syntax import PLAIN_SUFFIXES, TYPED_SUFFIXES, parse
from mouse.impact.nodes import parts

if TYPE_CHECKING:
    from tree_sitter import Node

# Runners and compilers act on these wherever they stand, even in a comment.
_ACTS_ON_THE_MODULE = re.compile(
    rb"\b(vi|vitest|jest)\s*\.\s*(mock|unmock|hoisted|deepUnmock|\w+Automock)\b"
    rb"|import\s*\.\s*meta\s*\.\s*(glob|vitest)|@(jest|vitest)-|@jsx|@flow|# source\w*URL"
)


def bodies_of(path: str, content: bytes) -> Body | None:
    """None for a component, and for what the grammar does not understand."""
    if not path.endswith(TYPED_SUFFIXES + PLAIN_SUFFIXES):
        return None
    parsed = parse(path, content)
    if parsed.root.has_error:
        return None
    functions = parsed.all(*FUNCTIONS)
    starts = {function.start_byte for function in functions}
    nodes = filter(None, (function.child_by_field_name("body") for function in functions))
    around = [Body(start=0, end=len(content))]
    for node in sorted(nodes, key=lambda node: (node.start_byte, -node.end_byte)):
        body = Body(
            start=node.start_byte,
            end=node.end_byte,
            line=node.start_point[0] + 1,
            is_a_block=node.type == "statement_block",
            may_be_a_function=_begins_with(node, starts),
        )
        while around[-1].end < body.end:
            around.pop()
        around[-1].inner.append(body)
        around.append(body)
    return around[0]


def compiled_outline(code: bytes) -> bytes | None:
    module = bodies_of(".js", code)
    return b" ".join(b"\0".join(module.outline(code)).split()) if module else None


def body_edit(path: str, old: bytes, new: bytes) -> BodyEdit:
    """Raises NotInBodiesError."""
    before, after = bodies_of(path, old), bodies_of(path, new)
    if not (before and after):
        raise NotInBodiesError(f"Mouse cannot tell the functions of {path} apart")
    lines = {}
    for place, was, now in differences(before, after, old, new):
        if not place:
            raise NotInBodiesError(f"{path} changed outside its functions' bodies")
        texts = old[was.start : was.end], new[now.start : now.end]
        if found := next(filter(None, map(_ACTS_ON_THE_MODULE.search, texts)), None):
            what = found[0].decode()
            raise NotInBodiesError(f"`{what}` in a function of {path} acts on the whole module")
        lines[place] = now.line
    return BodyEdit(lines=lines, keeps_types=compare(path, old, new).keeps_types)


def _begins_with(node: "Node", starts: set[int]) -> bool:
    """Whether a function with one of these starts comes first in it, but for what a compiler drops."""
    while node.start_byte not in starts and (inner := parts(node)):
        if node.type in ("parenthesized_expression", "type_assertion"):
            node = inner[-1]
        elif inner[0].start_byte == node.start_byte:
            node = inner[0]
        else:
            break
    return node.start_byte in starts
