"""An inotify instance. The only file that uses watchdog's undocumented `inotify_c`.

watchdog's public observer cannot leave a folder out, holds every event back for half a second
after a move out of the tree, and cannot say when it has caught up with the kernel.
"""

import ctypes
import fcntl
import os
import select
import sys
import termios

from watchdog.observers import inotify_c
from watchdog.observers.inotify_c import InotifyConstants as Flags
from watchdog.observers.inotify_c import InotifyEvent as Event

__all__ = ["FOLDER_LEFT", "Event", "Inotify"]

FOLDER_LEFT = Flags.IN_DELETE_SELF | Flags.IN_MOVE_SELF | Flags.IN_UNMOUNT

# No opens or reads: they are no changes, and would overflow the kernel's queue.
_EVENT_FILTER = (
    Flags.IN_CREATE
    | Flags.IN_MODIFY
    | Flags.IN_CLOSE_WRITE
    | Flags.IN_ATTRIB
    | Flags.IN_MOVE
    | Flags.IN_DELETE
    | Flags.IN_DELETE_SELF
    | Flags.IN_MOVE_SELF
    | Flags.IN_ONLYDIR
    | Flags.IN_EXCL_UNLINK
)


class Inotify:
    """One thread may `wait` while another uses the rest, but for `close`."""

    def __init__(self) -> None:
        self._queue = _checked(inotify_c.inotify_init())
        try:
            os.set_inheritable(self._queue, False)
            self._interrupted = os.eventfd(0)
        except OSError:
            os.close(self._queue)
            raise
        self._poller = select.poll()
        self._poller.register(self._queue, select.POLLIN)
        self._poller.register(self._interrupted, select.POLLIN)

    def watch(self, folder: str) -> int:
        """The folder's watch descriptor, which is the same by whatever name it is asked for."""
        return _checked(
            inotify_c.inotify_add_watch(self._queue, os.fsencode(folder), _EVENT_FILTER)
        )

    def unwatch(self, descriptor: int) -> None:
        # It fails only if the kernel has dropped the watch already, with its folder.
        inotify_c.inotify_rm_watch(self._queue, inotify_c.WatchDescriptor(descriptor))

    def wait(self) -> None:
        """Block until there are events, or `interrupt` has been called."""
        self._poller.poll()

    def interrupt(self) -> None:
        os.eventfd_write(self._interrupted, 1)

    def take(self) -> list[Event]:
        """Every event that is queued now. Never blocks."""
        size = int.from_bytes(fcntl.ioctl(self._queue, termios.FIONREAD, bytes(4)), sys.byteorder)
        data = os.read(self._queue, size) if size else b""
        return [Event(*fields) for fields in inotify_c.InotifyFD._parse_event_buffer(data)]

    def close(self) -> None:
        os.close(self._queue)
        os.close(self._interrupted)


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
