"""The tests that an edit most likely broke, likeliest first: the selection of a likely run."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice

from mouse.impact.chains import chain
from mouse.impact.graph import ImportGraph
from mouse.impact.languages import language_of, owner_of_snapshot
from mouse.impact.recent_tests import RecentTests
from mouse.impact.traces import Traces
from mouse.model.edits import Depth, Edit
from mouse.model.outcomes import SESSION, Target
from mouse.model.recording import function_of
from mouse.model.records import Record
from mouse.model.suite_index import SuiteIndex
from mouse.project.paths import is_under

_NEAREST_FILES = 5
_RECENT_FILES = 3
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")

Prioritized = Iterator[tuple[Target, str]]


class Prioritizer:
    def __init__(
        self,
        traces: Traces,
        records: Mapping[str, Record],
        graph: Callable[[], ImportGraph],
        index: SuiteIndex,
        recent: RecentTests | None = None,
    ) -> None:
        """It adds the tests that edits change to `recent`."""
        self._recent = recent or RecentTests()
        self._traces = traces
        self._records = records
        self._graph = graph
        self._index = index

    def at(self, edits: list[Edit]) -> dict[Target, str]:
        """Each test with its reason. Direct hits of every edit go before the guesses of any."""
        direct = [list(self._direct(edit)) for edit in edits]
        edited = [target for edit in edits for target in self._edited_tests(edit)]
        recent = [each for edit in edits for each in self._recent_users(edit)]
        # A function that was just written is the likeliest to fail, and costs less than a file.
        functions = [(test, "it was edited") for test in edited if test.key != test.file]
        functions += (each for each in recent if each[0].key != each[0].file)
        prioritized: dict[Target, str] = {}
        for hits in (functions, *direct, recent):
            for target, reason in hits:
                prioritized.setdefault(target, reason)
        for target in reversed(edited):
            self._recent.add(target)
        for edit, hits in zip(edits, direct, strict=True):
            if not (hits and self._affects_only_callers(edit)):
                for target, reason in self._guesses(edit):
                    prioritized.setdefault(target, reason)
        return prioritized

    def _edited_tests(self, edit: Edit) -> list[Target]:
        """Its file, where they cannot be named."""
        path, language = edit.path, language_of(edit.path)
        if edit.kind == "deleted" or not (language and self._index.is_named_as_test(path)):
            return []
        tests = (language.test_defined_by(path, function) for function in edit.functions)
        return [Target.named(name) for name in list(filter(None, tests)) or [path]]

    def _recent_users(self, edit: Edit) -> Prioritized:
        path, index, tests = edit.path, self._index, list(self._recent)
        if not tests or index.is_named_as_test(path):
            return
        # Where files share modules, only the first to load one is seen to.
        users: Collection[str] = index.loaders.get(path, ())
        if not index.layout.isolates_files:
            users = self._graph().dependents([path])
            users = index.files if any(map(index.layout.setup_scope, users)) else users
        tests = [test for test in tests if test.file in users]
        files = [test for test in tests if test.key == test.file][:_RECENT_FILES]
        for test in (*(test for test in tests if test.key != test.file), *files):
            yield test, f"it was edited lately, and may use {path}"

    def _affects_only_callers(self, edit: Edit) -> bool:
        """A test's or a fixture's decorator may also choose which tests there are, or use it."""
        index, path = self._index, edit.path
        is_for_tests = index.is_named_as_test(path) or index.layout.setup_scope(path) is not None
        return edit.depth is Depth.BODIES or (edit.is_in_functions and not is_for_tests)

    def _direct(self, edit: Edit) -> Prioritized:
        path = edit.path
        is_test = self._index.is_test_file(path) and edit.kind != "deleted"
        if is_test and (language := language_of(path)):
            tests = (language.test_defined_by(path, function) for function in edit.functions)
            yield from ((Target.named(test), "it was edited") for test in tests if test)
        for functions in (edit.functions, edit.users):
            callers = {
                key: f"it calls {function} in {path}"
                for function in reversed(functions)
                for key in self._traces.touching(f"{path}::{function}")
            }
            subject = f"{path} {' '.join(functions[:3])}"
            yield from ((test, callers[test.key]) for test in self._ranked(callers, subject))
        if edit.depth is Depth.DATA:
            readers = self._ranked(self._traces.touching(path), path)
            yield from ((test, f"it reads {path}") for test in readers)

    def _guesses(self, edit: Edit) -> Prioritized:
        path = edit.path
        if self._index.is_test_file(path) and edit.kind != "deleted":
            yield Target.named(path), f"it was {edit.kind}"
            return
        if (owner := owner_of_snapshot(path)) and owner in self._index.test_files:
            yield Target.named(owner), f"{path} holds its snapshots"
        users = self._ranked(self._traces.touching_file(path), path)
        yield from ((test, f"it uses {path}") for test in users)
        for file in sorted(self._index.readers.get(path, set()) - {SESSION}):
            yield Target.named(file), f"it reads {path}"
        if not users or edit.depth is Depth.CODE:
            yield from islice(self._nearest(edit), _NEAREST_FILES)

    def _nearest(self, edit: Edit) -> Prioritized:
        path = edit.path
        routes = self._graph().dependents([path])
        distance: dict[str | None, int] = {None: -1}
        reasons: dict[str, tuple[int, str]] = {}
        for file, through in routes.items():
            distance[file] = distance[through] + 1
            if file in self._index.test_files:
                reasons.setdefault(file, (distance[file], file))
            elif scope := self._index.layout.setup_scope(file):
                for test in self._index.test_files:
                    if is_under(test, scope):
                        reasons.setdefault(test, (distance[file] + 1, file))
            if len(reasons) > 50 * _NEAREST_FILES:
                break
        loaders = self._index.loaders.get(path, set()) & self._index.test_files
        for owner in loaders:
            reasons.setdefault(owner, (1, path))
        if self._index.layout.isolates_files and loaders:  # the others only seem to import it
            reasons = {owner: reasons[owner] for owner in loaders}
        # Behind an index module all are equally near, and only names tell them apart.
        stems, hints = _stems(path.rpartition("/")[2]), _stems(" ".join(edit.functions))

        def remoteness(file: str) -> tuple[int, int, int, str]:
            own = _stems(file)
            return -len(stems & own), reasons[file][0], -len(hints & own), file

        for file in sorted(reasons, key=remoteness):
            route = dict.fromkeys([file, *chain(routes, reasons[file][1])])
            yield Target.named(file), " -> ".join(route)

    def _ranked(self, keys: Iterable[str], subject: str) -> list[Target]:
        """Tests named like the subject, that do little else, and that are quick, go first."""
        words = _words(subject)

        def cost(record: Record) -> tuple[float, str]:
            likeness = len(words & _words(function_of(record.key)))
            breadth = len(self._traces.of(record.key)) + 3
            return (record.duration_ms + 2) * math.sqrt(breadth) / 3**likeness, record.key

        costs = sorted(cost(self._records[key]) for key in keys if key in self._records)
        # One function's parameters tend to pass or fail together, so each costs more than the last.
        seen: Counter[str] = Counter()
        spread = []
        for price, key in costs:
            function = function_of(key)
            seen[function] += 1
            spread.append((price * seen[function], key))
        return [self._records[key].target for _, key in sorted(spread)]


@lru_cache(maxsize=20_000)
def _words(text: str) -> frozenset[str]:
    found = (word.lower().removesuffix("s") for word in _WORD.findall(text))
    return frozenset(found) - {"test", "src", "init"}


def _stems(text: str) -> set[str]:
    """So that `utils` is like `utilities`, and `parser` like `parsing`."""
    return {word[:4] for word in _words(text)}
