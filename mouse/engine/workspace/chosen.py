"""Tests that the user has named."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from mouse.model.outcomes import Target


@dataclass(kw_only=True)
class ChosenTests:
    names: list[str] = field(default_factory=list)  # as given, but from the project's root
    # By suite, each with its reason.
    tests: defaultdict[str, dict[Target, str]] = field(default_factory=lambda: defaultdict(dict))
    folders: list[str] = field(default_factory=list)  # a test file that is added to one counts too
    fall_backs: dict[str, str] = field(
        default_factory=dict
    )  # by suite: why imports chose its tests

    def add(self, suite: str, tests: Iterable[Target], reason: str) -> None:
        for test in tests:
            self.tests[suite].setdefault(test, reason)

    def of(self, suite: str) -> dict[Target, str]:
        """Without the tests whose whole file is chosen as well."""
        tests = self.tests.get(suite, {})
        whole = {test.file for test in tests if test.key == test.file}
        return {t: why for t, why in tests.items() if t.key == t.file or t.file not in whole}
