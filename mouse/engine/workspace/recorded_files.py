"""The functions that a suite's test files executed, held for as long as the stored ones last."""

from mouse.model.file_recording import FileRecording
from mouse.project.threads import in_thread
from mouse.store.file_recordings import FileRecordings, pack, unpack


class RecordedFiles:
    def __init__(self, store: FileRecordings) -> None:
        self._store = store
        self._held: tuple[int | None, FileRecording | None] = None, None

    async def load(self) -> FileRecording | None:
        stamp = self._store.stamp()
        if stamp != self._held[0]:
            packed = self._store.packed()
            self._held = stamp, await in_thread(unpack, packed) if packed else None
        return self._held[1]

    async def keep(self, recording: FileRecording) -> None:
        self._store.keep(await in_thread(pack, recording))
        self._held = self._store.stamp(), recording
