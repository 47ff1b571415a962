"""A suite's recording, held in memory for as long as the stored one is the same."""

from mouse.impact.state_history import StateHistory
from mouse.model.recording import Recording
from mouse.project.threads import in_thread
from mouse.store.recordings import Recordings, pack, unpack


class RecordedInputs:
    def __init__(self, store: Recordings) -> None:
        self._store = store
        self._held: tuple[int | None, Recording | None] = None, None
        self._state: tuple[Recording, StateHistory] | None = None

    @property
    def is_adopted(self) -> bool:
        """As of the last `load` or `keep`."""
        return bool(self._held[1] and self._held[1].adopted)

    async def load(self) -> Recording | None:
        stamp = self._store.stamp()
        if stamp != self._held[0]:
            packed = self._store.packed() if stamp else None
            self._held, self._state = (None, None), None
            self._held = stamp, await in_thread(unpack, packed) if packed else None
        return self._held[1]

    async def keep(self, recording: Recording) -> None:
        self._store.keep(await in_thread(pack, recording))
        self._held, self._state = (self._store.stamp(), recording), None

    async def history(self, recording: Recording) -> StateHistory:
        if self._state is None or self._state[0] is not recording:
            self._state = recording, await in_thread(StateHistory, recording)
        return self._state[1]
