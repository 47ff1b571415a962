"""The bodies of a module's functions: which an edit changed, and which a test file never ran."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mouse.model.file_recording import Place, Stretch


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


def unused_places(module: Body, stretches: Sequence[Stretch]) -> frozenset[Place]:
    found, todo = set[Place](), list[tuple[Place, Body]]([((), module)])
    while todo:
        place, body = todo.pop()
        if place and any(map(body.lies_in, stretches)):
            found.add(place)
        else:
            todo += [((*place, number), each) for number, each in enumerate(body.inner)]
    return frozenset(found)


def differences(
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
