"""The step under way, and how long it may keep a save waiting. Pure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from mouse.engine.planning.plan import Step

Events = Mapping[int, list[str]]  # FILE_CHANGED events by `seq`, each with what is wrong with it

# Once a verdict is overdue, its run may keep saves waiting for this share of the time so far.
_OVERDUE_SHARE = 0.2
# How long a likely run may put off the settled one.
_BRIEF_LIKELY_RUN_S = 0.25
_URGENT_LIKELY_RUN_S = 2.0


class RunSize(NamedTuple):
    tests_left: int  # less those whose results a stopped run has left
    estimate_s: float
    has_safe_points: bool  # every suite can be stopped between tests


@dataclass
class Running:
    step: Step
    answers: Events
    began_at: float
    overdue_for_s: float = 0  # how long saves had been without a verdict, if too long
    is_resumed: bool = False  # a save stopped the last cold run
    changes: Mapping[str, str | None] | None = None  # the changed files' digests when it began
    size: RunSize | None = None
    testing_since: float | None = None
    is_current: bool = True  # nothing has changed since it chose its tests
    has_missed_a_save: bool = False  # to a file that tests use
    is_outdated: bool = False  # it is to be stopped as soon as it may be
    makes_the_check: bool = False
    is_cut_short: bool = False
    is_cancelled: bool = False

    def ends_at(self, *, is_awaited: bool, is_brief: bool) -> float:
        """When a likely run is cut short."""
        if self.is_cut_short or not (is_awaited or self.overdue_for_s):
            return math.inf
        return self.began_at + (_BRIEF_LIKELY_RUN_S if is_brief else _URGENT_LIKELY_RUN_S)

    def yields_at(self, *, is_awaited: bool) -> float:
        """When a cold run may be stopped, so that steady saves cannot starve the verdict."""
        size, allowed_s = self.size, self.overdue_for_s * _OVERDUE_SHARE
        if size and size.estimate_s > allowed_s:
            allowed_s = 0
        if size and is_awaited and not size.has_safe_points:
            return math.inf  # it would run to its end anyway
        if size and is_awaited and self.is_resumed:  # it tests for as long as it took to start
            testing_since = math.inf if self.testing_since is None else self.testing_since
            allowed_s = max(allowed_s, 2 * (testing_since - self.began_at))
        return self.began_at + allowed_s
