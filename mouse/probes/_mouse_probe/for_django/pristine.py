"""What a test database was built from, and whether all of that is still the same."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..launch import Start
from ..observer import SESSION, Usage
from ..patching import replaced
from . import fingerprints, outlines
from .backends import Backend
from .calls import calls
from .stored import digest, read, write

_BUILD = "<test database>"  # the owner of what the build uses
_OF_THIS_RUN = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_", "PYTHONHASHSEED", "MOUSE_")
# Django reads these before the build, and remembers them.
_READ_EARLIER = {"AUTH_USER_MODEL", "DATABASE_ROUTERS", "TIME_ZONE", "USE_TZ"}


class Pristine:
    def __init__(self, backend: Backend, start: Start) -> None:
        self._backend = backend
        self._start = start
        self._observer = start.observer
        self._places = start.observer.places
        self._file = f"{backend.stem}.json"
        self._migrations = fingerprints.migrations(self._places)
        self._basis = digest([fingerprints.basis(backend.connection), self._migrations])
        self._models = fingerprints.models()
        self._built: dict[str, Any] = {}

    def stored_version(self) -> str | None:
        return read(self._file).get("version")

    def version_if_valid(self) -> str | None:
        built = self._built = read(self._file)
        is_valid = (
            built.get("basis") == self._basis
            and self._has_these_models(built["models"])
            and built["settings"] == fingerprints.settings(built["settings"])
            and built["variables"] == fingerprints.variables(built["variables"], os.environb)
            and all(self._content(path) == was for path, was in built["files"].items())
            and all(self._listing(path) == was for path, was in built["folders"].items())
            and all(outlines.is_unchanged(path, was) for path, was in built["code"].items())
        )
        return built["version"] if is_valid else None

    @contextmanager
    def building(self) -> Iterator[None]:
        __tracebackhide__ = True
        from django.conf import settings

        observer, names, variables = self._observer, set(_READ_EARLIER), set[str]()
        before = fingerprints.settings(filter(str.isupper, dir(settings)))
        # From behind `os.environ`, where a recording would take each for an input.
        environment, loaded = dict(vars(os.environ)["_data"]), set(sys.modules)
        owner, observer.owner = observer.owner, _BUILD
        try:
            with _noting(type(settings), "__getattribute__", names), calls() as ran:  # noqa: SIM117
                with _noting(type(os.environ), "__getitem__", variables):
                    yield
        finally:
            observer.owner = owner
            used = observer.usage.pop(_BUILD, Usage())
            self._built = {"files": used.reads - observer.written, "folders": used.listed}
            observer.usage[SESSION].modules |= used.modules
            self._note_files()
        own = [code for code in ran if fingerprints.is_own(code.co_filename, self._places)]
        modules = {code.co_filename for code in own} | self._migrations[0].keys()
        self._built = {
            "basis": self._basis,
            "models": {
                label: [*model, fingerprints.content(model[1])] for label, model in self._models
            },
            "settings": {name: before[name] for name in names & before.keys() - {"DATABASES"}},
            "variables": fingerprints.variables(
                (name for name in variables if not name.startswith(_OF_THIS_RUN)), environment
            ),
            "files": {path: self._content(path) for path in self._built["files"]},
            "folders": {path: self._listing(path) for path in used.listed},
            "code": outlines.of_all(modules, {code.co_name for code in own}, self._places),
            "functions": sorted({(c.co_filename, getattr(c, "co_qualname", "")) for c in own}),
            "imported": [
                name
                for name, module in list(sys.modules.items())
                if name not in loaded and self._places.in_project(outlines.file_of(module) or "<")
            ],
        }

    def save(self) -> None:
        from django.db import Error

        write(self._file, {})
        with suppress(Error):  # as when the server lets the user have only one test database
            self._backend.save()
            write(self._file, {**self._built, "version": os.urandom(8).hex()})

    def note_inputs(self) -> None:
        """Tests depend on what built their database, also when that does not run again."""
        self._note_files()
        paths = (self._places.in_project(path) for path in self._built["code"])
        self._observer.usage[SESSION].modules.update(filter(None, paths))
        segments = self._start.segments
        if segments and self._start.job["record"] != "check":
            for name in self._built["imported"]:
                with suppress(ImportError):
                    importlib.import_module(name)
            for file, name in self._built["functions"]:
                if (path := self._places.in_project(file)) and name != "<module>":
                    segments.inputs.note(f"{path}::{name.partition('.<locals>')[0]}")

    def _note_files(self) -> None:
        observer = self._observer
        files, folders = (list(map(self._places.in_project, each)) for each in self._migrations)
        owner, observer.owner = observer.owner, SESSION
        for path in filter(None, (*files, *self._built["files"])):
            observer.depends_on(path)
        for path in filter(None, (*folders, *self._built["folders"])):
            observer.depends_on_listing(path)
        observer.owner = owner

    def _has_these_models(self, built: dict[str, list[str]]) -> bool:
        """It may have more: those of test files that a narrowed run does not import."""
        now = dict(self._models)
        loaded = {outlines.file_of(module) for module in list(sys.modules.values())}
        return all(label in built and built[label][0] == now[label][0] for label in now) and all(
            file not in loaded and fingerprints.content(file) == was
            for label, (_, file, was) in built.items()
            if label not in now
        )

    def _content(self, path: str) -> str:
        return fingerprints.content(self._places.root + path)

    def _listing(self, path: str) -> str:
        try:
            return digest(sorted(set(os.listdir(self._places.root + path)) - {"__pycache__"}))
        except OSError as error:
            return type(error).__name__


@contextmanager
def _noting(kind: type, method: str, names: set[str]) -> Iterator[None]:
    __tracebackhide__ = True
    original = getattr(kind, method)

    def get(target: object, name: str) -> Any:
        __tracebackhide__ = True
        if type(name) is str:
            names.add(name)
        return original(target, name)

    with replaced(kind, method, get):
        yield
