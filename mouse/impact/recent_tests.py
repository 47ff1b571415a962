"""The tests that were added or edited last. What they call is not yet known."""

from collections.abc import Iterator

from mouse.model.outcomes import Target
from mouse.model.recording import function_of

_MOST_KEPT = 20


class RecentTests:
    def __init__(self) -> None:
        self._names: dict[str, None] = {}  # of files and of test functions, the latest last

    def __iter__(self) -> Iterator[Target]:
        return map(Target.named, reversed(self._names))

    def add(self, test: Target) -> None:
        self._names.pop(test.key, None)
        self._names[test.key] = None
        if len(self._names) > _MOST_KEPT:
            del self._names[next(iter(self._names))]

    def has(self, key: str) -> bool:
        names = self._names
        return bool(names) and (function_of(key) in names or key.partition("::")[0] in names)

    def clear(self) -> None:
        """Once they have been traced."""
        self._names.clear()
