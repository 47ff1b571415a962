"""Which databases the whole suite asks for.

Django sets up only those that the loaded tests name. A plain `unittest.TestCase` names none, and
would use the development database if it were run without the others.
"""

from __future__ import annotations

from typing import Any

from ..recorder import Recorder
from .stored import read, write


class Aliases:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._file = f"{recorder.job['scratch']}/database-aliases.json"

    @property
    def are_unknown(self) -> bool:
        """Every test file must then be loaded."""
        return "aliases" not in read(self._file)

    def of_the_whole_suite(self, loaded: Any) -> Any:
        """A dictionary that says which are serialised; before Django 4.0, a set."""
        from django.db import connections

        recorder, stored = self._recorder, read(self._file).get("aliases")
        found = dict(loaded) if isinstance(loaded, dict) else dict.fromkeys(loaded, False)
        is_whole = recorder.choice.wants_every_file and not recorder.stopping.is_wanted
        if not is_whole:
            for alias, is_serialised in (stored or {}).items():
                if alias in connections:
                    found[alias] = found.get(alias) or is_serialised
        if found != stored and not recorder.stopping.is_wanted:
            write(self._file, {"aliases": found})
        return found if isinstance(loaded, dict) else set(found)
