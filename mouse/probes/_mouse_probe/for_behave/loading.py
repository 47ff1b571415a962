"""Loads behave's steps and the job's features, so that each error is reported for its own file."""

from __future__ import annotations

import math
from importlib import import_module
from itertools import groupby
from typing import Any

from ..observer import SESSION
from ..recorder import Recorder

runner: Any = import_module("behave.runner")
_utilities: Any = import_module("behave.runner_util")


class UnloadableError(BaseException):
    """No scenario can run, and Mouse has been told why."""


class Loading:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._execute, self._parse = _utilities.exec_file, _utilities.parse_features
        self._files: dict[str, str] = {}  # by behave's name for them, which a `chdir` outdates
        self._ids: dict[tuple[str, int, str], str] = {}
        runner.exec_file = _utilities.exec_file = self._load_code
        runner.parse_features = self._load_features

    def file_of(self, statement: Any) -> str:
        return self._files.get(statement.filename) or self._recorder.file_of(statement.filename)

    def id_of(self, scenario: Any) -> str:
        """By its place, because a hook can have an outline's rows made anew."""
        file = self.file_of(scenario)
        place = file, scenario.line, scenario.name
        if place not in self._ids:
            self._ids[place] = self._recorder.choice.unique(
                f"{file}::{scenario.name or 'Scenario'}"
            )
        return self._ids[place]

    def _load_code(self, path: str, *args: Any, **options: Any) -> None:
        recorder = self._recorder
        file = recorder.file_of(path)
        if recorder.choice.skips_file(file) or recorder.stopping.is_wanted:
            raise UnloadableError
        recorder.observer.usage[SESSION].modules.add(file)
        problem = None
        with recorder.loading(file, owner=SESSION):
            try:
                with recorder.stopping.abortable():
                    self._execute(path, *args, **options)
            except Exception as error:
                problem = error
        if problem:
            recorder.fail_file(file, problem, "collect")
            raise UnloadableError

    def _load_features(self, locations: list[Any], **options: Any) -> list[Any]:
        recorder = self._recorder
        features: list[Any] = []
        for file, own in groupby(locations, lambda each: recorder.file_of(each.filename)):
            if not recorder.choice.wants_file(file):
                continue
            recorder.collected.add(file)
            recorder.observer.owner = file  # so that its text is no input of the others
            try:
                parsed = self._parse(list(own), **options)
            except Exception as error:
                recorder.fail_file(file, error, "collect", line=getattr(error, "line", None))
                continue
            self._files.update({feature.filename: file for feature in parsed})
            features += filter(self._is_needed, parsed)
        recorder.observer.owner = SESSION
        recorder.send("collected")
        return sorted(features, key=self._arrange) if recorder.choice.is_ordered else features

    def _is_needed(self, feature: Any) -> bool:
        """Its hooks are skipped if none of its scenarios is to run."""
        ids = list(map(self.id_of, feature.walk_scenarios()))
        may_gain_rows = any(hasattr(each, "examples") for each in feature.walk_scenarios(True))
        return may_gain_rows or not ids or any(map(self._recorder.choice.wants, ids))

    def _arrange(self, item: Any) -> float:
        """Put a feature, rule or outline in the job's order. Returns its first scenario's rank."""
        parts = getattr(item, "run_items", getattr(item, "scenarios", None))
        if parts is None:
            return self._recorder.choice.rank(self.id_of(item))
        ranks = {id(part): self._arrange(part) for part in parts}
        parts.sort(key=lambda part: ranks[id(part)])
        return min(ranks.values(), default=math.inf)
