"""The Python API: post, read and subscribe."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from blackboard.bookmark import Bookmark
from blackboard.database import explained_errors
from blackboard.errors import BlackboardError
from blackboard.events import (
    DEFAULT_AGENT,
    Event,
    check_event_type,
    check_foreign_id,
    encode_payload,
)
from blackboard.location import resolve_project, state_dir
from blackboard.log import EventLog, Retention
from blackboard.subscription import Subscription
from blackboard.wakeup import Notifier, wake_all


class Blackboard:
    """A project's events. Threads may share one; a forked process opens its own."""

    def __init__(self, folder: Path, *, retention: Retention | None = None) -> None:
        self.folder = folder
        # Where a daemon may serve its status, as JSON lines, for bridges to pass on.
        self.status_socket = folder / "status.sock"
        self._wake_folder = folder / "wake"
        self._notifier = Notifier(self._wake_folder)
        self._bookmarks = folder / "subscribers"
        with explained_errors(folder):
            for needed in (folder, self._wake_folder, self._bookmarks):
                needed.mkdir(mode=0o700, exist_ok=True)
        self._log = EventLog(folder / "events.db", retention or Retention())

    @classmethod
    def of(cls, project: str | Path) -> Self:
        """Open the board of the project whose root folder is `project`."""
        return cls(state_dir(resolve_project(str(project))) / "board")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the log, and end this object's subscriptions."""
        self._log.close()
        wake_all(self._wake_folder)

    def post(
        self, event_type: str, data: Mapping[str, Any] | None = None, *, agent: str = DEFAULT_AGENT
    ) -> Event:
        """Append an event. Once this returns, it survives the death of any process."""
        payload = encode_payload(event_type, agent, {} if data is None else data)
        event = self._log.append(event_type, payload)
        self._notifier.posted(event.seq)
        return event

    def admit(
        self, event_type: str, data: object, *, agent: object, event_id: object, bridge: str
    ) -> bool:
        """For bridges: append an event from elsewhere. False if its id is here already."""
        payload = encode_payload(event_type, agent, data)
        event_id = check_foreign_id(event_id)
        if is_new := self._log.admit(event_type, payload, event_id=event_id, bridge=bridge):
            wake_all(self._wake_folder)
        return is_new

    def own_seqs(self, first: int, last: int) -> set[int]:
        """For bridges: which events in this range were posted here, rather than admitted."""
        return self._log.own_seqs(first, last)

    def read(self, *types: str, after: int = 0, last: int | None = None) -> list[Event]:
        """The events of these types (or all) after a `seq`, oldest first; or the `last` few.

        A `BOARD_GAP` comes first if `after` is above 0 and pruning may have shortened the answer.
        """
        _check_query(types, after=after, last=last)
        found = self._log.select(types, after=after, limit=last, newest=last is not None)
        if found.gap and after > 0 and len(found.events) != last:
            return [found.gap, *found.events]
        return found.events

    def last_seq(self) -> int:
        """The `seq` of the newest event ever posted, or 0."""
        return self._log.last_seq()

    def subscribe(
        self, *types: str, name: str | None = None, after: int | None = None
    ) -> Subscription:
        """Follow the board from this call on, or from `after`. A known `name` resumes instead.

        Asking for an event acknowledges the one before. Pruned events come as one `BOARD_GAP`.
        """
        _check_query(types, after=after)
        bookmark = None if name is None else Bookmark(self._bookmarks, name)
        return Subscription(
            self._log, types, after=after, bookmark=bookmark, wake_folder=self._wake_folder
        )


def _check_query(types: Sequence[str], **numbers: int | None) -> None:
    for event_type in types:
        check_event_type(event_type)
    for name, number in numbers.items():
        if number is not None and number < 0:
            raise BlackboardError(f"{name} is {number}", hint="give 0 or more")
