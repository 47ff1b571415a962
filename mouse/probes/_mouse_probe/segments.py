"""Writes each segment of a run to a file: the start-up, a test file's import, or a test function."""

from __future__ import annotations

import json
import posix
import sys
from time import thread_time
from typing import Any

from . import ascii_paths
from .forked_children import ForkedChildren
from .inputs import NETWORK, WROTE, Inputs
from .observer import Observer
from .old_sources import OldSources
from .state.changes import Change, Holder
from .state.fingerprints import UNKNOWN
from .state.tracker import StateTracker
from .surroundings import of_native_clients

START_UP = ""
_SERVER = Change(Holder("a server", frozenset({NETWORK})), "", "", UNKNOWN, UNKNOWN)
# Bound now, because tests mock `os` and `json`, and fake the file system.
_open, _write, _close = posix.open, posix.write, posix.close
_encode = json.JSONEncoder(ensure_ascii=False).encode


def reason_not_to_record() -> str | None:
    if sys.version_info < (3, 11) or sys.implementation.name != "cpython":
        return "recording inputs needs CPython 3.11 or later"
    return None


class Segments:
    def __init__(self, observer: Observer, job: dict[str, Any]) -> None:
        self._file = job["record_to"]
        self._old_sources = OldSources(observer.places, job["old_sources"])  # before the tracer
        self.state = StateTracker(observer.places)
        self.inputs = Inputs(observer, self.state, notes_lookups=job["record"] != "check")
        self.inputs.on_module = self._running
        self.inputs.on_import = self._importing
        self._children = ForkedChildren(self.inputs, lambda: self.write({}, with_all_mentions=True))
        self._name = START_UP
        self._steps: list[str] = []  # the shared fixtures that are being set up or torn down
        self._used: set[str] = set()
        self._used_at_start_up: set[str] = set()
        self._changes: dict[tuple[str, str, str], Change] = {}
        self._is_start_up_unread = True
        self.follows_state = True
        self.looked_s = 0.0  # spent on following state
        self._clock = [
            thread_time
        ]  # not raised by load; out of sight of libraries that freeze time
        self.has_run_code = False  # since the last look at the state
        self.inherited: set[str] = set()  # inputs of earlier tests that left something for this one
        for path in filter(None, map(self.state.path_of, list(sys.modules.values()))):
            self.write({"refusal": f"{path} is imported as Python starts, before it can be traced"})

    def begin(self, name: str) -> None:
        self._used_at_start_up |= self.inputs.take()
        if self._is_start_up_unread:
            self.read_start_up()
        self._name, self._used, self._changes = name, set(), {}
        self.state.files.is_shared_code = "::" not in name
        self._children.is_following = "::" in name

    def read_start_up(self) -> None:
        """What pytest and the conftest.py files leave is there in every run."""
        self._look()
        self._changes, self._is_start_up_unread = {}, False

    def start_up_went_on(self) -> None:
        self._is_start_up_unread = True

    def enter_step(self, name: str) -> None:
        if self.has_run_code:
            self._look()
        self._steps.append(name)
        self.has_run_code = True
        self.state.files.is_shared_code = True

    def leave_step(self) -> None:
        self._look()
        self._steps.pop()
        self.state.files.is_shared_code = bool(self._steps)

    def finish(self, **fields: Any) -> dict[str, Any]:
        """Returns the segment's line."""
        self._children.is_following = False
        for each in self._children.take():
            if each.startswith(WROTE):
                self.state.files.writing(each.removeprefix(WROTE))
            else:
                self._used.add(each)
        if self.has_run_code:
            self._look()
        used = self._used | self.inputs.take() | self.inherited
        if NETWORK in used:
            self._changes["", NETWORK, ""] = _SERVER
        changes = [(key[0], c) for key, c in self._changes.items() if not _is_undone(c)]
        holders: dict[str, Holder] = {}
        for _, change in changes:
            known = holders.setdefault(change.holder.name, change.holder)
            holders[known.name] = known._replace(
                names=known.names | change.holder.names,
                is_internal=known.is_internal and change.holder.is_internal,
            )
        segment = {
            "name": self._name,
            "inputs": list(used),
            "writes": [[c.holder.name, c.place, c.value, c.how, step] for step, c in changes],
            **fields,
        }
        self._name, self.state.files.is_shared_code = START_UP, True
        return {
            "segment": segment,
            "holders": {n: [sorted(h.names), *h[2:]] for n, h in holders.items()},
        }

    def finish_start_up(self) -> None:
        inputs = [*self._used_at_start_up | self.inputs.take(), *of_native_clients()]
        self.write(
            {"segment": {"name": START_UP, "inputs": inputs}, "state_ms": self.looked_s * 1000}
        )

    def write(self, line: dict[str, Any], *, with_all_mentions: bool = False) -> None:
        functions = None if with_all_mentions else set(line.get("segment", {}).get("inputs", ()))
        line["mentions"] = self.inputs.new_mentions(functions)
        line["modules"], self.inputs.modules = self.inputs.modules, {}
        text = _encode(line) + "\n"
        data = (ascii_paths.to_mouse(text) if ascii_paths.IS_NEEDED else text).encode(
            errors="replace"
        )
        was_paused, self.inputs.is_paused = self.inputs.is_paused, True
        try:
            descriptor = _open(self._file, posix.O_WRONLY | posix.O_APPEND | posix.O_CREAT, 0o600)
        finally:
            self.inputs.is_paused = was_paused
        try:
            while data:
                data = data[_write(descriptor, data) :]
        finally:
            _close(descriptor)

    def _running(self, path: str) -> None:
        if self._old_sources.was_bypassed(path):
            self.write({"refusal": f"the old version of {path} cannot be loaded"})

    def _importing(self, is_starting: bool) -> None:
        """A module that a test file imports is imported only once, for all of them."""
        if self._name and "::" not in self._name:
            taken = self.inputs.take()
            self._used |= taken if is_starting else {n for n in taken if n.startswith("load:")}
            self._used_at_start_up |= set() if is_starting else taken - self._used

    def _look(self) -> None:
        if not self.follows_state:
            return
        file, step = self._name.partition("::")[0], self._steps[-1] if self._steps else ""
        self.inputs.is_paused, self.has_run_code = True, bool(self._steps[1:])
        began_at = self._clock[0]()
        try:
            self.inputs.adopt_others(file)
            for change in self.state.take(file):
                key = step, change.holder.name, change.place
                self._changes[key] = _merged(self._changes.get(key), change)
        except Exception as error:  # which must not become a test's own
            self.write({"refusal": f"Mouse could not follow the tests' state: {error!r}"})
        finally:
            self.inputs.is_paused = False
            self.looked_s += self._clock[0]() - began_at


def _merged(first: Change | None, last: Change) -> Change:
    if first is None:
        return last
    if (
        first.how[1:].isdigit()
        and last.how[1:].isdigit()
        and {first.how[0], last.how[0]} <= {*"+-"}
    ):
        last = last._replace(how=f"{int(first.how) + int(last.how):+}")
    return last._replace(before=first.before)


def _is_undone(change: Change) -> bool:
    return change.before == change.value != UNKNOWN
