"""watchdog's observer for macOS, which by itself says nothing when the system drops events."""

from watchdog.events import EventsLostEvent
from watchdog.observers.api import BaseObserver
from watchdog.observers.fsevents import FSEventsEmitter, FSEventsObserver

# kFSEventStreamEventFlagMustScanSubDirs, ...UserDropped and ...KernelDropped
_DROPPED = 0x1 | 0x2 | 0x4


class _Emitter(FSEventsEmitter):
    def events_callback(
        self, paths: list[bytes], inodes: list[int], flags: list[int], ids: list[int]
    ) -> None:
        super().events_callback(paths, inodes, flags, ids)
        if any(each & _DROPPED for each in flags):
            # As a file of the folder, or a watch that is not recursive would discard it.
            self.queue_event(EventsLostEvent(f"{self.watch.path}/"))


class Observer(FSEventsObserver):
    def __init__(self) -> None:
        BaseObserver.__init__(self, _Emitter)
