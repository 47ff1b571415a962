"""The callers of `mouse wait`, and which of them a verdict may be given to."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mouse.model.report import DEPTHS, StatusReport, Verified


@dataclass(eq=False)
class Waiter:
    depth: Verified
    answer: asyncio.Future[StatusReport]
    is_covered: bool = False  # the step under way began after every save that it waits for
    came_late: bool = False  # it joined while that step was running


class Waiters:
    def __init__(self) -> None:
        self._all: list[Waiter] = []

    def __bool__(self) -> bool:
        return bool(self._all)

    @contextmanager
    def joined(self, depth: Verified) -> Iterator[Waiter]:
        waiter = Waiter(depth, asyncio.get_running_loop().create_future())
        self._all.append(waiter)
        try:
            yield waiter
        finally:
            self._all.remove(waiter)

    def unanswered(self) -> list[Waiter]:
        return [waiter for waiter in self._all if not waiter.answer.done()]

    def cover(self) -> None:
        for waiter in self._all:
            waiter.is_covered, waiter.came_late = True, False

    def uncover_latecomers(self) -> None:
        for waiter in self._all:
            waiter.is_covered &= not waiter.came_late

    def covered_depths(self, but: Waiter | None) -> set[Verified]:
        return {waiter.depth for waiter in self._all if waiter.is_covered and waiter is not but}

    def satisfied(
        self, present: Verified, reached: Verified | None
    ) -> Iterator[tuple[Waiter, Verified]]:
        """`reached` is the depth of the run that has just ended, for the tree that it began on."""
        for waiter in self.unanswered():
            depths = [present, reached] if reached and waiter.is_covered else [present]
            depth = max(depths, key=DEPTHS.index)
            if DEPTHS.index(depth) >= DEPTHS.index(waiter.depth):
                yield waiter, depth

    def fail(self, error: BaseException) -> None:
        for waiter in self.unanswered():
            waiter.answer.set_exception(error)
