"""The callers of `mouse wait`, and which of them a verdict may be given to. Pure."""

from dataclasses import dataclass

from mouse.engine.planning.commands import Answer
from mouse.model.report import DEPTHS, Verified


@dataclass
class _Waiter:
    depth: Verified
    is_covered: bool  # the step under way began after every save that it waits for
    came_late: bool  # it joined while that step was running
    has_lost_a_run: bool = False


class Waiters:
    def __init__(self) -> None:
        self._all: dict[int, _Waiter] = {}

    def __bool__(self) -> bool:
        return bool(self._all)

    def __contains__(self, waiter: int) -> bool:
        return waiter in self._all

    def join(self, waiter: int, depth: Verified, *, is_covered: bool) -> None:
        self._all[waiter] = _Waiter(depth, is_covered, came_late=True)

    def leave(self, waiter: int) -> None:
        self._all.pop(waiter, None)

    def clear(self) -> None:
        self._all.clear()

    @property
    def depths(self) -> set[Verified]:
        return {waiter.depth for waiter in self._all.values()}

    def covered_depths(self, but: int | None = None) -> set[Verified]:
        return {w.depth for key, w in self._all.items() if w.is_covered and key != but}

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
