"""The bodies of a module's functions: which an edit changed, and which a test file never ran."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mouse.impact.javascript.functions import FUNCTIONS, compare
from mouse.impact.javascript.syntax import PLAIN_SUFFIXES, TYPED_SUFFIXES, parse
from mouse.impact.nodes import parts
from mouse.model.file_recording import Place, Stretch

if TYPE_CHECKING:
    from tree_sitter import Node

# Runners and compilers act on these wherever they stand, even in a comment.
_ACTS_ON_THE_MODULE = re.compile(
    rb"\b(vi|vitest|jest)\s*\.\s*(mock|unmock|hoisted|deepUnmock|\w+Automock)\b"
    rb"|import\s*\.\s*meta\s*\.\s*(glob|vitest)|@(jest|vitest)-|@jsx|@flow|# source\w*URL"
)


class NotInBodiesError(Exception):
    """The edit may matter to a test that calls none of the functions. The message says why."""


@dataclass(kw_only=True)
class Body:
    """Of a function, or of the whole module. In byte offsets."""

    start: int
    end: int
    line: int = 1
    is_a_block: bool = False
    may_be_a_function: bool = False  # as in `(a) => (b) => a + b`
    inner: list["Body"] = field(default_factory=list)

    def outline(self, content: bytes) -> list[bytes]:
        """Its text around the bodies within it."""
        starts = [self.start, *(body.end for body in self.inner)]
        ends = [*(body.start for body in self.inner), self.end]
        return [content[start:end] for start, end in zip(starts, ends, strict=True)]

    def lies_in(self, stretch: Stretch) -> bool:
        """A stretch that begins any later may be that of an inner function."""
        begins_in_time = stretch.first <= self.start - self.may_be_a_function
        end = self.end - self.is_a_block  # a compiler may place other code at the closing brace
        return begins_in_time and self.start <= stretch.last and end <= stretch.next_used


@dataclass(frozen=True, kw_only=True)
class BodyEdit:
    lines: dict[Place, int]  # each changed function, and the line at which its body now starts
    keeps_types: bool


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


def unused_places(module: Body, stretches: Sequence[Stretch]) -> frozenset[Place]:
    found, todo = set[Place](), list[tuple[Place, Body]]([((), module)])
    while todo:
        place, body = todo.pop()
        if place and any(map(body.lies_in, stretches)):
            found.add(place)
        else:
            todo += [((*place, number), each) for number, each in enumerate(body.inner)]
    return frozenset(found)


def compiled_outline(code: bytes) -> bytes | None:
    """What compiled code has outside its functions, such as the imports that a compiler kept."""
    module = bodies_of(".js", code)
    return b" ".join(b"\0".join(module.outline(code)).split()) if module else None


def body_edit(path: str, old: bytes, new: bytes) -> BodyEdit:
    """Raises NotInBodiesError."""
    before, after = bodies_of(path, old), bodies_of(path, new)
    if not (before and after):
        raise NotInBodiesError(f"Mouse cannot tell the functions of {path} apart")
    lines = {}
    for place, was, now in _differences(before, after, old, new):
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


def _differences(
    before: Body, after: Body, old: bytes, new: bytes
) -> Iterator[tuple[Place, Body, Body]]:
    """The innermost bodies that hold each difference."""
    todo: list[tuple[Place, Body, Body]] = [((), before, after)]
    while todo:
        place, was, now = todo.pop()
        if was.outline(old) != now.outline(new):
            yield place, was, now
        else:
            pairs = enumerate(zip(was.inner, now.inner, strict=True))
            todo += [((*place, number), *pair) for number, pair in pairs]
