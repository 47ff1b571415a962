"""Turns file events into batches of paths, and polls where there are no events to be had."""

import errno
import threading
import time
from collections.abc import Callable, Sequence

import structlog

from blackboard import platforms
from mouse.model.errors import MouseError
from mouse.project.tree import Tree
from mouse.watch.batching import Batcher, Step
from mouse.watch.mounts import silent_file_system
from mouse.watch.source import EVERYTHING, PathEvent, Report, Source

log = structlog.get_logger()

HEALTH_INTERVAL_S = 30.0
POLL_INTERVAL_S = 1.0
MAX_RECENT_PATHS = 4096

_LIMITS = {
    errno.ENOSPC: "the limit on watches is reached; raise fs.inotify.max_user_watches",
    errno.EMFILE: "the limit on watchers is reached; raise fs.inotify.max_user_instances",
}


def _native_source(tree: Tree, report: Report) -> Source:
    if platforms.has_inotify():
        from mouse.watch.inotify import InotifySource

        return InotifySource(tree, report)
    from mouse.watch.portable import PortableSource

    return PortableSource(tree, report)


class Watcher:
    """Calls `on_batch`, from its own thread, with files and folders that may have changed.

    The batch `{"."}` asks for a scan of everything. A watcher is started once.
    """

    def __init__(
        self,
        tree: Tree,
        on_batch: Callable[[set[str]], None],
        *,
        make_source: Callable[[Tree, Report], Source] = _native_source,
    ) -> None:
        self.fallback: str | None = None
        """Why it is polling, if it is."""
        self._tree = tree
        self._on_batch = on_batch
        self._make_source = make_source
        self._source: Source | None = None
        self._source_lock = threading.Lock()
        self._opened_at = 0.0
        self._at_limit = False
        self._batcher = Batcher()
        self._recent: set[str] = set()
        self._condition = threading.Condition()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="mouse-watcher", daemon=True)

    def start(self) -> None:
        """Returns once saves are seen. Scan after this, so that none falls between the two."""
        with self._source_lock:
            self._open()
        self._thread.start()

    def stop(self) -> None:
        with self._condition:
            self._stopping = True
            self._condition.notify()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join()
        with self._source_lock:
            self._close()

    def refresh(self) -> None:
        """Make the watches follow what the tree tracks now."""
        with self._source_lock:
            try:
                if self._source:
                    self._source.refresh()
            except (OSError, MouseError) as error:
                self._fall_back(error)
                self._report([(EVERYTHING, Step.FINISHED)])

    def take_recent(self) -> set[str]:
        """The paths with an event since the last call, up to this moment. Batches are unaffected.

        As in a batch, a folder stands for all that is under it, and `{"."}` means "unknown".
        """
        with self._source_lock:
            is_complete = self._source is not None and self._source.flush() and not self.fallback
            with self._condition:
                recent, self._recent = self._recent, set()
        return recent if is_complete and EVERYTHING not in recent else {EVERYTHING}

    def _report(self, path_events: Sequence[PathEvent]) -> None:
        with self._condition:
            now = time.monotonic()
            for path, step in path_events:
                self._batcher.saw(path, step, now)
                self._recent.add(path)
            if len(self._recent) > MAX_RECENT_PATHS:
                self._recent = {EVERYTHING}
            self._condition.notify()

    def _run(self) -> None:
        polled_at = time.monotonic()
        while True:
            with self._condition:
                if self._stopping:
                    return
                now = time.monotonic()
                batch = self._batcher.due(now)
                next_poll = polled_at + (POLL_INTERVAL_S if self.fallback else HEALTH_INTERVAL_S)
                if (source := self._source) and not source.is_healthy():
                    # Not at once, or a source that keeps failing would be restarted in a spin.
                    next_poll = min(next_poll, self._opened_at + POLL_INTERVAL_S)
                if not batch and now < next_poll:
                    self._condition.wait(min(self._batcher.deadline(), next_poll) - now)
                    continue
            is_time_to_poll = now >= next_poll
            if is_time_to_poll and (self._restart_source() or self.fallback):
                batch.add(EVERYTHING)
            if batch:
                self._deliver({EVERYTHING} if EVERYTHING in batch else batch)
            if is_time_to_poll:
                polled_at = time.monotonic()

    def _deliver(self, batch: set[str]) -> None:
        try:
            self._on_batch(batch)
        except Exception:
            log.exception("a batch of changes could not be handled")

    def _restart_source(self) -> bool:
        """Replace a source that has ended. True if events may have been missed."""
        with self._source_lock:
            if self._at_limit or self._stopping or (self._source and self._source.is_healthy()):
                return False
            self._close()
            self._open()
            with self._condition:
                self._recent = {EVERYTHING}
            return True

    def _open(self) -> None:
        self._opened_at = time.monotonic()
        try:
            self._source = self._make_source(self._tree, self._report)
            self._source.start()
        except (OSError, MouseError) as error:
            self._fall_back(error)
        else:
            kind = silent_file_system(self._tree.root)
            self.fallback = kind and f"a {kind} mount raises no events for changes made elsewhere"

    def _fall_back(self, error: OSError | MouseError) -> None:
        # Closing hands the watches back, so that the user's editor can have some.
        self._close()
        limit = str(error) if isinstance(error, MouseError) else _LIMITS.get(error.errno or 0)
        self._at_limit = limit is not None
        reason = limit or f"file events are not available: {error}"
        if reason != self.fallback:
            log.warning("polling for changes", reason=reason)
        self.fallback = reason

    def _close(self) -> None:
        source, self._source = self._source, None
        if source:
            source.stop()
