"""Gives Django a test database of Mouse's own, copied from a pristine one while that is valid."""

from __future__ import annotations

import fcntl
import inspect
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial, wraps
from itertools import count
from typing import IO, Any, Callable

from ..launch import Start
from ..patching import replaced, when_imported
from .backends import Backend, backend_for
from .pristine import Pristine
from .templates import follow_templates


def take_over(start: Start) -> None:
    """Whether or not Django is imported yet."""
    start.observer.places.leave_out(start.job["databases"])
    when_imported("django.db.backends.base.creation", _Databases(start).patch)
    follow_templates(start.observer)


class _Databases:
    def __init__(self, start: Start) -> None:
        self._start = start
        self._folder: str = start.job["databases"]
        self._in_use: dict[str, tuple[Backend, Pristine, ExitStack]] = {}  # by alias

    def patch(self, module: Any) -> None:
        for name, own in (("create_test_db", self._create), ("destroy_test_db", self._destroy)):
            _wrap(module.BaseDatabaseCreation, name, own)

    def _create(self, creation: Any, call: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        connection = creation.connection
        backend = backend_for(connection, self._folder)
        if backend is None or connection.alias in self._in_use:  # a test's own second one
            return call()
        os.makedirs(self._folder, 0o700, exist_ok=True)
        held = ExitStack()
        held.enter_context(_lock(f"{self._folder}/in-use", fcntl.LOCK_SH))
        backend.slot = _take_slot(backend.stem, held)
        pristine = Pristine(backend, self._start)
        self._in_use[connection.alias] = backend, pristine, held
        arguments.update(autoclobber=True, keepdb=False)
        with _named(connection, backend.working_name()):
            return self._fill(backend, pristine, call)

    def _fill(self, backend: Backend, pristine: Pristine, call: Callable[..., Any]) -> Any:
        __tracebackhide__ = True
        job = self._start.job
        is_fresh = job["builds_afresh"] or not backend.can_copy
        one_at_a_time = partial(_lock, f"{backend.stem}.lock", fcntl.LOCK_EX)
        with nullcontext() if is_fresh else one_at_a_time():
            version = None if is_fresh else pristine.version_if_valid()
            if backend.prepare() and version:
                pristine.note_inputs()
                with _copying(backend, version):
                    return call()
            backend.forget_working_copy()
            with pristine.building():
                name = call()
            if backend.can_copy and not (is_fresh and backend.slot):
                with one_at_a_time() if is_fresh else nullcontext():
                    pristine.save()
            return name

    def _destroy(self, creation: Any, call: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        alias = creation.connection.alias
        if alias not in self._in_use:  # the settings then name a database that is not Mouse's
            return None if backend_for(creation.connection, self._folder) else call()
        arguments["keepdb"] = False
        if arguments.get("suffix") is not None:  # a clone for `--parallel`
            return call()
        backend, pristine, held = self._in_use.pop(alias)
        with held:
            call()
            with _lock(f"{backend.stem}.lock", fcntl.LOCK_EX):
                if version := pristine.stored_version():
                    backend.copy_ahead(version)
        return None


def _wrap(kind: type, name: str, own: Callable[..., Any]) -> None:
    """`own` may change the arguments before it makes the call."""
    original = getattr(kind, name)
    signature = inspect.signature(original)

    @wraps(original)
    def method(creation: Any, *args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        arguments = dict(signature.bind(creation, *args, **options).arguments)
        return own(creation, lambda: original(**arguments), arguments)

    setattr(kind, name, method)


@contextmanager
def _named(connection: Any, name: str | None) -> Iterator[None]:
    __tracebackhide__ = True
    settings = connection.settings_dict["TEST"]
    own = settings["NAME"]
    settings["NAME"] = name or own
    try:
        yield
    finally:
        settings["NAME"] = own


@contextmanager
def _copying(backend: Backend, version: str) -> Iterator[None]:
    """Django still does all that is not done in the database, such as switching the settings."""
    __tracebackhide__ = True
    from django.core import management

    original = management.call_command

    def call_command(name: Any, *args: Any, **options: Any) -> Any:
        if name == "migrate":
            return backend.fill()
        return None if name == "createcachetable" else original(name, *args, **options)

    with replaced(management, "call_command", call_command), backend.creating_a_copy(version):
        yield


def _take_slot(stem: str, held: ExitStack) -> int:
    """Workers, and Mouse's processes, each need a database of their own."""
    for slot in count():
        try:
            held.enter_context(_lock(f"{stem}-{slot}.lock", fcntl.LOCK_EX | fcntl.LOCK_NB))
            break
        except BlockingIOError:
            pass
    return slot


@contextmanager
def _lock(path: str, how: int) -> Iterator[IO[bytes]]:
    __tracebackhide__ = True
    with open(path, "ab") as file:
        fcntl.flock(file, how)
        yield file
