"""The callers of `mouse wait`, and which of them a verdict may be given to. Pure."""

import math
from dataclasses import dataclass

from mouse.engine.planning.commands import Answer
from mouse.model.report import DEPTHS, Verified

# Runs stop yielding for a waiter once so many saves, over so long, have left it no nearer its answer.
MOST_SETBACKS = 3
PATIENCE_S = 5.0


@dataclass
class _Waiter:
    depth: Verified
    fails_fast: bool
    joined_at: float
    progress_at: float  # when it joined, or a run last had fewer tests left than any before
    is_covered: bool  # the step under way began after every save that it waits for
    came_late: bool  # it joined while that step was running
    has_lost_a_run: bool = False
    fewest_left: float = math.inf
    setbacks: int = 0  # since `progress_at`


class Waiters:
    def __init__(self) -> None:
        self._all: dict[int, _Waiter] = {}

    def __bool__(self) -> bool:
        return bool(self._all)

    def __contains__(self, waiter: int) -> bool:
        return waiter in self._all

    def join(
        self, waiter: int, depth: Verified, now: float, *, fails_fast: bool, is_covered: bool
    ) -> None:
        self._all[waiter] = _Waiter(depth, fails_fast, now, now, is_covered, came_late=True)

    def leave(self, waiter: int) -> None:
        self._all.pop(waiter, None)

    def clear(self) -> None:
        self._all.clear()

    @property
    def depths(self) -> set[Verified]:
        return {waiter.depth for waiter in self._all.values()}

    @property
    def covered_depths(self) -> set[Verified]:
        return {waiter.depth for waiter in self._all.values() if waiter.is_covered}

    @property
    def any_fails_fast(self) -> bool:
        return any(waiter.fails_fast for waiter in self._all.values())

    def has_joined_since(self, moment: float) -> bool:
        return any(waiter.joined_at >= moment for waiter in self._all.values())

    def is_any_starved(self, now: float, *, if_covered: bool = False) -> bool:
        return any(
            waiter.setbacks >= MOST_SETBACKS and now >= waiter.progress_at + PATIENCE_S
            for waiter in self._all.values()
            if waiter.is_covered or not if_covered
        )

    def note_setback(self) -> None:
        for waiter in self._all.values():
            waiter.setbacks += waiter.is_covered

    def note_tests_left(self, count: int, now: float) -> None:
        """The first count is only what later ones are compared with."""
        for waiter in self._all.values():
            if count < waiter.fewest_left < math.inf:
                waiter.progress_at, waiter.setbacks = now, 0
            waiter.fewest_left = min(count, waiter.fewest_left)

    def fail_fast(self, depth: Verified) -> list[Answer]:
        keys = [key for key, waiter in self._all.items() if waiter.fails_fast]
        for key in keys:
            del self._all[key]
        return [Answer(key, depth) for key in keys]

    def cover(self) -> None:
        for waiter in self._all.values():
            waiter.is_covered, waiter.came_late = True, False

    def uncover_latecomers(self) -> None:
        for waiter in self._all.values():
            waiter.is_covered &= not waiter.came_late

    def give_up_run(self) -> bool:
        """Each gives up only one, or a slow test under steady saves would keep it waiting."""
        covered = [waiter for waiter in self._all.values() if waiter.is_covered]
        if any(waiter.has_lost_a_run for waiter in covered):
            return False
        for waiter in covered:
            waiter.has_lost_a_run = True
        return True

    def answer(self, present: Verified, reached: Verified = "none") -> list[Answer]:
        """`reached` is the depth of the run that has just ended, for the files that it began on."""
        answers = []
        for key, waiter in list(self._all.items()):
            depth = max(present, reached if waiter.is_covered else "none", key=DEPTHS.index)
            if DEPTHS.index(depth) >= DEPTHS.index(waiter.depth):
                answers.append(Answer(key, depth))
                del self._all[key]
        return answers
