"""Ends a run early without cutting clean-up short.

Mouse asks by making a file, which is looked for between tests. It sends SIGINT only to a run that
hangs or is out of time; that may abort a test's body or a file's import, and waits for all else.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import posix
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Callable

_BLOCKED_LOOP_S = 0.7
# Bound now, because tests mock `os` and fake the file system.
_access, _pid = posix.access, posix.getpid


class Aborted(BaseException):
    """Fails a test in place of KeyboardInterrupt, for which runners skip its clean-up."""


class Stopping:
    def __init__(
        self, send: Callable[..., None], on_abort: Callable[[BaseException], None]
    ) -> None:
        self.file: str | None = None
        self._on_abort = on_abort
        self._send = send
        self._owner = _pid()
        self._is_interrupted = False
        self._is_abortable = False
        self._case: object = None
        self._watched: set[type] = set()

    @property
    def is_wanted(self) -> bool:
        return self._is_interrupted or bool(self.file and _access(self.file, posix.F_OK))

    def defer_interrupts(self) -> None:
        """From now on, in this process."""
        self._owner = _pid()
        self._set_abortable(False)

    @contextmanager
    def abortable(self, is_abortable: bool = True) -> Iterator[None]:
        __tracebackhide__ = True
        outer = self._is_abortable
        try:
            self._set_abortable(is_abortable)
            if is_abortable and self._is_interrupted:
                raise KeyboardInterrupt
            yield
        except KeyboardInterrupt:
            self.note_interrupt()
            raise
        finally:
            self._set_abortable(outer)

    def run_body(self, body: Callable[..., Any], *args: Any) -> Any:
        __tracebackhide__ = True
        self._watch_asyncio()
        try:
            with self.abortable():
                return body(*args)
        except KeyboardInterrupt as error:
            if _pid() != self._owner:  # a child that the test forked
                raise
            self._on_abort(error)
            raise Aborted("KeyboardInterrupt").with_traceback(error.__traceback__) from None

    def watch_case(self, case: object) -> None:
        """A TestCase runs its own setUp and tearDown, so only its test method is the body."""
        self._case = case
        kind: Any = next((k for k in type(case).__mro__ if "_callTestMethod" in vars(k)), None)
        if kind is None or kind in self._watched:
            return
        self._watched.add(kind)
        original = kind._callTestMethod

        @wraps(original)
        def call_test_method(case: Any, method: Any) -> Any:
            __tracebackhide__ = True
            if case is not self._case or self._is_abortable:
                return original(case, method)
            try:
                return self.run_body(original, case, method)
            except Aborted:
                _free_event_loop(case)
                raise

        kind._callTestMethod = call_test_method  # on the class, since tests may be pickled

    def note_interrupt(self) -> None:
        if not self._is_interrupted:
            self._is_interrupted = True
            self._send("cleaning_up")

    def _on_signal(self, *_: object) -> None:
        # A fixture may have saved this handler, or forked a child that has it.
        if self._is_abortable or _pid() != self._owner:
            raise KeyboardInterrupt
        self.note_interrupt()

    def _set_abortable(self, is_abortable: bool) -> None:
        """A body gets Python's own handler, because asyncio and Trio look for that."""
        self._is_abortable = is_abortable
        handlers = (_signal.default_int_handler, self._on_signal)
        if _signal.getsignal(_signal.SIGINT) in handlers:
            try:  # noqa: SIM105 - contextlib costs more, twice a test
                _signal.signal(_signal.SIGINT, handlers[not is_abortable])
            except ValueError:
                pass  # not the main thread

    def _watch_asyncio(self) -> None:
        """It answers SIGINT by cancelling its task, which one that never awaits does not notice."""
        kind: Any = getattr(sys.modules.get("asyncio.runners"), "Runner", None)
        if kind in self._watched or not hasattr(kind, "_on_sigint"):
            return
        self._watched.add(kind)
        original = kind._on_sigint

        def on_sigint(runner: Any, *args: Any, **options: Any) -> None:
            original(runner, *args, **options)
            again = threading.Timer(_BLOCKED_LOOP_S, posix.kill, (_pid(), _signal.SIGINT))
            again.daemon = True
            again.start()
            runner.get_loop().call_soon_threadsafe(again.cancel)

        kind._on_sigint = on_sigint


def _free_event_loop(case: Any) -> None:
    """Before Python 3.11, one task runs all parts of an async test, and is now stuck or dead."""
    task = getattr(case, "_asyncioCallsTask", None)
    if task and not task.cancel():
        loop = case._asyncioTestLoop
        ready = loop.create_future()
        case._asyncioCallsTask = loop.create_task(case._asyncioLoopRunner(ready))
        loop.run_until_complete(ready)
