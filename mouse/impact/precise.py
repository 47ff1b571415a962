"""Which test functions a settled run executes, by their recorded inputs."""

from collections.abc import Collection, Container, Iterable

from mouse.impact.state_changes import Difference, differences, due_to_edits, misled_by_cache
from mouse.impact.state_history import StateHistory
from mouse.impact.state_writers import EarlierWriters
from mouse.model.impact import Impact
from mouse.model.recording import (
    CACHED,
    SPAWN,
    START_UP,
    Holder,
    Log,
    file_of,
    is_a_file,
    is_a_project_file,
)

_NO_LOG = Log()
_SPAWNS = "it starts a subprocess"


class Choice:
    """It only grows. Safe in a thread."""

    def __init__(
        self,
        history: StateHistory,
        impact: Impact,
        whole_files: dict[str, str],
        also: dict[str, str],
        due: set[str] | None,
        budget_ms: float,
        passed: Collection[str] = (),
    ) -> None:
        """`whole_files` are affected, and `also` must run anyway. `due` is None for all files.

        `passed` are functions that have passed since the edits that affect them.
        """
        self._recording = history.recording
        self._history = history
        self._impact = impact
        self.old_sources = impact.old_sources
        self._affected = self._affected_segments() | whole_files
        self._followed: set[str] = set()
        self._left_ms = budget_ms
        self._loaded: Container[str] = self._recording.modules  # when a holder's names were found
        self.reasons: dict[str, str] = {}  # by function, and by file for one that runs whole
        self.files: dict[str, str] = {}  # that are collected
        self.everything: str | None = None  # why the whole suite must run, if it must
        self.differences: set[str] = set()  # the holders that tests now leave in another state
        self.has_found_differences = False  # in those, or in caches
        self._passed = frozenset(passed)
        for name, reason in (also | self._affected).items():
            if name not in self._passed and (due is None or file_of(name) in due):
                self._add(name, reason)
        self._add_loaders(due)
        self._add_writers(_NO_LOG)

    @property
    def reused(self) -> frozenset[str]:
        """The functions of the collected files that do not run."""
        by_file = self._recording.by_file
        narrowed = (by_file.get(file, ()) for file in self.files if file not in self.reasons)
        return frozenset(f for functions in narrowed for f in functions if f not in self.reasons)

    @property
    def is_too_large(self) -> bool:
        """It has passed its budget, and may then lack tests."""
        return self._left_ms < 0

    def runs(self, function: str) -> bool:
        return function in self.reasons or file_of(function) in self.reasons

    def is_affected(self, function: str) -> bool:
        return function in self._affected or file_of(function) in self._affected

    def needs_a_control(self, log: Log) -> bool:
        """Whether the run left other state than is recorded, for tests that it did not run.

        That may be only because fewer tests came before, which a run of the old code can show.
        """
        self._loaded = log.modules
        # The old code would write over a file that the tests leave, and the user may want.
        if not self.old_sources or any(map(is_a_project_file, log.holders)):
            return False
        readers = (self._readers(each, log) for each in self._new_differences(log, None))
        return any(not self.runs(name) for names in readers for name in names)

    def widen(self, log: Log, control: Log | None = None) -> bool:
        """After a run, by the state that it read and left. False if that run was enough."""
        before, self._loaded = (len(self.reasons), len(self.files)), log.modules
        checked = None
        while not self.everything and checked != (checked := len(self._affected)):
            for difference in self._new_differences(log, control):
                writer, write, _ = difference
                self._distrust_passes()
                if write.how != CACHED:
                    self.differences.add(write.holder)
                reason = f"{writer} now leaves {write.holder} in another state"
                self._add_affected(self._readers(difference, log), reason)
        self._followed -= log.segments.keys()
        self._add_writers(log)
        return bool(self.everything) or before != (len(self.reasons), len(self.files))

    def _distrust_passes(self) -> None:
        """The recording does not say what their edited code can read."""
        passed, self._passed, self.has_found_differences = self._passed, frozenset(), True
        for name in passed & self._affected.keys():
            self._add(name, self._affected[name])

    def _new_differences(self, log: Log, control: Log | None) -> Iterable[Difference]:
        """One for each holder, and for each entry of a cache."""
        history, is_checked = self._history, self._is_checked
        if control:
            found = due_to_edits(history, log, control, is_checked, self.old_sources)
        else:
            found = differences(history, log, is_checked)
        new = (each for each in found if each.write.holder not in self.differences)
        return {each.write[: 3 if each.write.how == CACHED else 1]: each for each in new}.values()

    def _readers(self, difference: Difference, log: Log) -> list[str]:
        writer, write, _ = difference
        if write.how == CACHED:
            return misled_by_cache(self._history, write)
        tables = log.holders, self._recording.holders
        known = [each[write.holder] for each in tables if write.holder in each]
        return self._sharers(writer, write.holder, known[0] | known[-1])

    def _is_checked(self, name: str) -> bool:
        """Any other segment runs the code that it ran, on the state that it had."""
        is_new = name != START_UP and name not in self._recording.in_order
        return is_new or self.is_affected(name)

    def _affected_segments(self) -> dict[str, str]:
        recording = self._recording
        found = dict.fromkeys(recording.not_run_alone, "its inputs are not yet recorded")
        for function in recording.unsure:
            found[file_of(function)] = f"{function} fails, or ends otherwise when it runs alone"
        for name in recording.using([SPAWN]).keys() - {START_UP}:
            found.setdefault(name, _SPAWNS)
        return found | self._impact.segments

    def _add(self, name: str, reason: str) -> None:
        if name == START_UP:
            self.everything = self.everything or reason
        elif name not in self.reasons:
            for test in self._tests_of(name):
                records = () if self.runs(test) else self._recording.results.get(test, ())
                tests_ms = sum(record.duration_ms for record in records)
                self._left_ms -= tests_ms + self._recording.state_ms if records else 0
            self.reasons[name] = reason
            self._collect(file_of(name), reason)
            if is_a_file(name) and name in self._impact.segments:
                self._add_users_of_import(name)

    def _collect(self, file: str, reason: str) -> None:
        """Every result of a collected file is then brought up to date."""
        if file not in self.files:
            self.files[file] = reason
            for name in (file, *self._recording.by_file.get(file, ())):
                if name in self._affected and name not in self._passed:
                    self._add(name, self._affected[name])

    def _add_users_of_import(self, file: str) -> None:
        """A cache that the file fills at import is warm for every test, even when it runs alone."""
        segment = self._recording.in_order.get(file)
        for holder in {w.holder for w in segment.writes if not w.is_a_count} if segment else ():
            reason = f"{file} leaves {holder} behind when it is imported"
            self._add_affected(self._sharers(file, holder, self._recording.holders[holder]), reason)

    def _sharers(self, writer: str, holder: str, known: Holder) -> list[str]:
        """Every file is imported before any test, so no test leaves anything for an import."""
        names = self._history.sharing(holder, known, self._loaded)
        return [name for name in names if is_a_file(writer) or not is_a_file(name)]

    def _add_affected(self, names: list[str], reason: str) -> None:
        for name in names:
            if is_a_file(name):
                self._impact.segments.setdefault(name, reason)
            if self._affected.setdefault(name, reason) == _SPAWNS:
                self._affected[name] = reason
            self._add(name, reason)

    def _add_loaders(self, due: set[str] | None) -> None:
        """An edit can break a module's import, whether or not any test calls what it changed."""
        recording = self._recording
        wanted = {f"load:{path}" for path in self._impact.to_load}
        for name, segment in recording.in_order.items():
            if name != START_UP and (loaded := wanted.intersection(segment.inputs)):
                wanted -= loaded
                if due is not None and file_of(name) not in due:
                    continue  # it has run since that module was edited
                reason = f"it is the first to import {min(loaded).partition(':')[2]}"
                if is_a_file(name):
                    self._collect(name, reason)
                else:
                    self._add(name, reason)
        files = sorted(recording.by_file.keys() if due is None else recording.by_file.keys() & due)
        if wanted and files and not self.files:
            smallest = min(files, key=lambda file: len(recording.by_file[file]))
            self._collect(smallest, "it shows that the edited modules can be imported")

    def _add_writers(self, log: Log) -> None:
        while waiting := self._unfollowed(log):
            self._followed.update(waiting)
            affected = set(filter(self._is_checked, waiting))
            earlier = EarlierWriters(self._history, self._impact, log, affected)
            for test in waiting:
                if self.is_too_large:
                    return
                writers = earlier.of(
                    test,
                    self.reasons,
                    is_thorough=self._is_warm_only(test),
                    only_spawns=self._affected.get(test) == _SPAWNS
                    and file_of(test) not in self._affected,
                )
                for writer, holder in writers.items():
                    reason = f"it leaves {holder} behind, which {test} can read"
                    (self._collect if is_a_file(writer) else self._add)(writer, reason)

    def _unfollowed(self, log: Log) -> set[str]:
        tests = (test for name in self.reasons for test in self._tests_of(name))
        return {*tests, *(name for name in log.segments if "::" in name)} - self._followed

    def _tests_of(self, name: str) -> Iterable[str]:
        return self._recording.by_file.get(name, ()) if is_a_file(name) else [name]

    def _is_warm_only(self, test: str) -> bool:
        """Whether it comes to the edit, or passes, only after other tests."""
        recording = self._recording
        if test not in recording.alone or test in recording.unsure:
            return test in recording.unsure
        changed = self._impact.inputs.intersection(recording.in_order[test].inputs)
        return bool(changed.difference(recording.alone[test].inputs))
