"""What the view knows, and what the person has chosen to look at."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mouse.model.live import ViewUpdate
from mouse.model.report import Failure, Status, StatusReport

_CLASS_ORDER = ("real_failure", "environment_issue", "flaky_candidate")


class Entry(NamedTuple):
    failure: Failure
    is_outdated: bool  # it has not run since the latest change

    @property
    def key(self) -> tuple[str, str]:
        return self.failure.suite, self.failure.test_id


@dataclass(kw_only=True)
class ViewState:
    report: StatusReport
    update: ViewUpdate = field(default_factory=ViewUpdate)
    absence: str | None = None  # why there is no daemon to speak for
    chosen: tuple[str, str] | None = None
    filter: str = ""
    is_typing: bool = False
    runner_args: str | None = None  # while they are being typed
    notice: str = ""  # why the last key did nothing
    shows_trace: bool = False
    _was_red: bool | None = None

    def take(self, update: ViewUpdate) -> bool:
        """Whether this turns the project red, after it was last seen green."""
        self.update, self.absence = update, None
        self.report = update.report or self.report
        if self.verdict == "unknown":
            return False
        was_red, self._was_red = self._was_red, self.verdict != "pass"
        return self._was_red and was_red is False

    def lose_daemon(self, why: str) -> None:
        self.update, self.absence = ViewUpdate(), why

    @property
    def verdict(self) -> Status:
        """A pass only where `mouse status` would exit with 0, and nothing has failed since."""
        if self.absence:
            return "unknown"
        if self.update.failures:
            return "fail"
        is_settled = self.report.verified in ("settled", "full")
        return "unknown" if self.report.status == "pass" and not is_settled else self.report.status

    @property
    def is_paused(self) -> bool:
        return self.report.daemon.activity == "paused"

    @property
    def entries(self) -> list[Entry]:
        """The failures that match the filter: real before the others, and new before old."""
        is_outdated = self.report.verified == "none" or bool(self.absence)
        last_known = [Entry(failure, is_outdated) for failure in self.report.failures]
        seen = [Entry(failure, False) for failure in self.update.failures]
        # A last known failure that is up to date knows more: its blame, and its experiments.
        entries = {e.key: e for e in (last_known + seen if is_outdated else seen + last_known)}
        wanted = self.filter.casefold()
        return sorted(
            (entry for entry in entries.values() if wanted in _searched(entry.failure)),
            key=lambda entry: (
                entry.is_outdated,
                _CLASS_ORDER.index(entry.failure.classification),
                not entry.failure.is_new,
            ),
        )

    @property
    def failure(self) -> Failure | None:
        """The one that is shown."""
        entries = self.entries
        return entries[self.position(entries)].failure if entries else None

    def position(self, entries: list[Entry]) -> int:
        return next((at for at, entry in enumerate(entries) if entry.key == self.chosen), 0)

    def step(self, by: int) -> None:
        if entries := self.entries:
            self.chosen = entries[(self.position(entries) + by) % len(entries)].key


def _searched(failure: Failure) -> str:
    return f"{failure.suite} {failure.test_id} {failure.error_message}".casefold()
