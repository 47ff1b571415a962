"""Which tests touch which functions and files."""

import sys
from collections import defaultdict
from collections.abc import Iterable


class Traces:
    """A name is `file::function` or `file`. Tests go by key."""

    def __init__(self, stored: Iterable[tuple[str, list[str]]] = ()) -> None:
        self._names: dict[str, tuple[str, ...]] = {}
        self._tests: defaultdict[str, set[str]] = defaultdict(set)
        for key, names in stored:
            self.put(key, names)

    def __contains__(self, key: str) -> bool:
        return key in self._names

    def put(self, key: str, names: Iterable[str]) -> None:
        key = sys.intern(key)
        for name in self._names.get(key, ()):
            self._tests[name].discard(key)
        self._names[key] = tuple(map(sys.intern, names))
        for name in self._names[key]:
            self._tests[name].add(key)

    def of(self, key: str) -> tuple[str, ...]:
        return self._names.get(key, ())

    def touching(self, name: str) -> set[str]:
        return self._tests.get(name, set())

    def touching_file(self, path: str) -> set[str]:
        prefix = f"{path}::"
        inside = (tests for name, tests in self._tests.items() if name.startswith(prefix))
        return self.touching(path).union(*inside)
