"""The state that the tests of a recording left behind: who wrote it, when, and who can read it."""

from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cached_property

from mouse.model.recording import (
    CACHED,
    START_UP,
    UNKNOWN,
    Holder,
    Module,
    Recording,
    Segment,
    Write,
    file_of,
    is_a_file,
    own_name,
)

Place = tuple[str, str]  # a holder, and a place within it

NOTHING = Segment()
# State that more tests than this write, as they do a counter or a framework's caches, is followed
# only from the edited code. Otherwise every test would need every earlier one.
_MANY_WRITERS = 10
_CLOSING_HOOKS = ("pytest_sessionfinish", "pytest_terminal_summary")


class StateHistory:
    """Safe in a thread."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.places: dict[Place, list[tuple[str, Write]]] = {}  # in the order of the run
        self.cache_entries: dict[Place, list[tuple[str, Write]]] = {}  # those that are caches'
        self.writes: dict[str, dict[str, list[Write]]] = {}  # by holder and segment; not caches'
        for name, segment in recording.in_order.items():
            for write in segment.writes:
                self.places.setdefault(write[:2], []).append((name, write))
                writers = self.writes.setdefault(write.holder, {})
                if write.how == CACHED:
                    self.cache_entries.setdefault(write[:2], []).append((name, write))
                else:
                    writers.setdefault(name, []).append(write)
        self._by_name: defaultdict[str, set[str]] = defaultdict(set)
        for holder in self.writes:
            for name in recording.holders[holder].names:
                self._by_name[name].add(holder)
        self.global_holders = {each for each in self.writes if recording.holders[each].is_global}
        self.internal = {each for each in self.writes if recording.holders[each].is_internal}
        self.busy = {each for each, writers in self.writes.items() if len(writers) > _MANY_WRITERS}
        self.counters = {  # those of the busy ones that only count up
            holder
            for holder in self.busy
            if all(w.is_a_count for each in self.writes[holder].values() for w in each)
        }

    def named(self, names: Iterable[str]) -> set[str]:
        return set().union(*(self._by_name[name] for name in self._by_name.keys() & names))

    def position(self, name: str) -> int:
        """A file is imported before any test, and a new test may come after all others."""
        recording = self.recording
        return -1 if is_a_file(name) else recording.position.get(name, len(recording.order))

    def may_precede(self, name: str, test: str) -> bool:
        return self.recording.is_shuffled or self.position(name) <= self.position(test)

    def is_in_reach(
        self, holder: str, test: str, inputs: Container[str], names: Container[str]
    ) -> bool:
        """Not if it is another test file's own, or of a module that only other tests import."""
        known, loading = self.recording.holders[holder], f"load:{file_of(holder)}"
        owner, file = holder.rpartition(".")[0], file_of(test)
        if owner in self._test_classes and len(known.names) == 1 and file_of(owner) != file:
            name = own_name(owner)
            return name in names or name in self.recording.modules.get(file, Module()).names
        is_loaded_late = "::" in holder and loading not in self._loaded_for_all
        if is_loaded_late and not known.is_global and loading not in inputs:
            return False
        return known.file in ("", file)

    def goes_further_in_order(self, test: str) -> bool:
        """Whether it runs functions after other tests that it does not run alone."""
        runs = self.recording.in_order, self.recording.alone
        ordered, alone = (each.get(test, NOTHING).inputs for each in runs)
        return any("::" in used for used in set(ordered).difference(alone))

    def starts_the_same_alone(self, test: str) -> bool:
        """Whether its subprocesses get the same command lines, whichever tests came before."""
        ordered, alone = (
            {used for used in each.get(test, NOTHING).inputs if used.startswith("command:")}
            for each in (self.recording.in_order, self.recording.alone)
        )
        return bool(ordered) and ordered == alone and f"command:{UNKNOWN}" not in ordered

    def leaves_the_same_alone(self, test: str) -> bool:
        """Whether it needs no earlier test in order to leave what it does in the suite."""
        recording = self.recording
        alone = {write[:3] for write in recording.alone.get(test, NOTHING).writes}
        return test in recording.alone and all(
            write[:3] in alone or write.holder in self.internal or write.holder in self.counters
            for write in recording.in_order.get(test, NOTHING).writes
        )

    def last_writers(self, holder: str, test: str) -> dict[str, list[Write]]:
        """Those whose writes still hold when the test starts."""
        current: dict[str, list[tuple[str, Write]]] = {}
        for name, writes in self.writes[holder].items():
            if name == test or not self.may_precede(name, test):
                continue
            for write in writes:
                is_added = write.is_cumulative or self.recording.is_shuffled
                earlier = current.get(write.place, []) if is_added else []
                earlier.append((name, write))
                current[write.place] = earlier
        found: dict[str, list[Write]] = {}
        for name, write in (each for writes in current.values() for each in writes):
            found.setdefault(name, []).append(write)
        return found

    def sharing(self, holder: str, known: Holder, loaded: Container[str]) -> set[str]:
        """Every segment that can read or write it. The start-up stands for all."""
        recording = self.recording
        if known.is_global:
            return {START_UP}
        # A module that the run has not loaded may hold it under any of its own names.
        unloaded = {path: each for path, each in recording.modules.items() if path not in loaded}
        words, names = set(known.names), set(self.writes.get(holder, ()))
        for path, module in unloaded.items():
            if path not in recording.by_file and not module.names.isdisjoint(known.names):
                words.update(word for word in module.names if not word.startswith("__"))
        for path, module in unloaded.items():
            if not module.names.isdisjoint(words):
                names.update(recording.by_file.get(path, ()))
        own = {function for function in recording.mentions if own_name(function) in words}
        names.update(recording.using(recording.mentioning(words) | known.names | own))
        if not any(own_name(used) in _CLOSING_HOOKS for used in recording.inputs_of(START_UP)):
            names.discard(START_UP)  # it is over before the first test
        return {name for name in names if known.file in ("", file_of(name))}

    @cached_property
    def variants(self) -> dict[tuple[str, str, str], set[str]]:
        """The values that any test has left at each place, by how it changed that place."""
        found = defaultdict(set)
        for write in self._every_write:
            found[write.holder, write.place, write.how].add(write.value)
        return dict(found)

    @cached_property
    def alone_fillers(self) -> dict[Place, list[tuple[str, str]]]:
        """The tests that fill each entry of a cache when they run alone, and with what value."""
        found = defaultdict(list)
        for name, segment in self.recording.alone.items():
            for write in segment.writes:
                if write.how == CACHED:
                    found[write[:2]].append((name, write.value))
        return dict(found)

    @cached_property
    def by_fixture(self) -> dict[tuple[str, str, str], list[Write]]:
        """By step and place."""
        found = defaultdict(list)
        for write in self._every_write:
            if write.step:
                found[write.step, write.holder, write.place].append(write)
        return dict(found)

    @cached_property
    def _test_classes(self) -> set[str]:
        return {test.rpartition("::")[0] for test in self.recording.order if test.count("::") == 2}

    @cached_property
    def _every_write(self) -> set[Write]:
        segments = [*self.recording.alone.values(), *self.recording.in_order.values()]
        return set().union(*(segment.writes for segment in segments))

    @cached_property
    def _loaded_for_all(self) -> set[str]:
        segments = (each for name, each in self.recording.in_order.items() if "::" not in name)
        return set().union(*(segment.inputs for segment in segments))
