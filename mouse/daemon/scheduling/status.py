"""The project's status as the daemon gives it."""

import os
from collections.abc import Callable

import structlog

from mouse.daemon.scheduling.activities import describe
from mouse.engine.execution.run import CompletedRun
from mouse.engine.failures import false_alarms
from mouse.engine.results.archive import keep_run
from mouse.engine.results.status import status_report
from mouse.engine.session import Session
from mouse.model.report import DaemonState, StatusReport, Verified
from mouse.runners.process.stopping import stopping

log = structlog.get_logger()


class DaemonStatus:
    def __init__(
        self, session: Session, watcher_notes: Callable[[], list[str]], notices: list[str]
    ) -> None:
        self._session = session
        self._watcher_notes = watcher_notes
        self._latest = session.workspace.runs.latest()
        self.notices = list(notices)  # said with every status, for a while
        self.manual_runs: dict[int, str] = {}  # each one's program, by process id

    def keep(self, completed: CompletedRun) -> None:
        """A cold run."""
        if completed.parts:
            self._latest = completed.report
            keep_run(self._session.workspace, completed.report, completed.parts)

    def note_kills(self) -> None:
        for warning in stopping.take_warnings():
            log.warning(warning)
            self.notices.append(warning)

    def report(self, verified: Verified | None = None) -> StatusReport:
        workspace, state = self._session.workspace, self._session.state()
        notes = [*self._watcher_notes(), *stopping.notes]
        if state.keeps_a_save_waiting:
            notes.append("a save is waiting for this run, which goes on so that a verdict can come")
        if self.manual_runs:
            pid, program = min(self.manual_runs.items())
            notes.append(f"{program} (pid {pid}) was started by hand in this checkout")
        for runtime in workspace.runtimes:
            if left_out := false_alarms.note(runtime.store.state):
                notes.append(f"{runtime.suite.name}: {left_out}")
            if note := runtime.runner.warm and runtime.runner.warm.note:
                notes.append(f"{runtime.suite.name}: {note}")
        return status_report(
            workspace,
            verified or state.verified,
            latest=self._latest,
            changed_files=sorted(state.changed_files),
            daemon=describe(
                DaemonState(running=True, pid=os.getpid(), notes=notes), state.activity()
            ),
            warnings=self.notices,
            new_failures=self._session.news.failures,
        )
