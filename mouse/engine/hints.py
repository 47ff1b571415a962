"""Answers the questions by which the daemon chooses its next step."""

from collections.abc import Callable

from mouse.engine.execution.written_files import Outputs
from mouse.engine.idle import IdleTasks
from mouse.engine.planning.selection import is_affected
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.source_cache import MAX_COMPARED_FILES
from mouse.model.digests import Digests
from mouse.project.settings import SETTINGS_FILES


class WorkspaceHints:
    def __init__(
        self,
        workspace: Workspace,
        outputs: Outputs,
        idle: IdleTasks,
        changed_files: Callable[[], Digests],
    ) -> None:
        self._workspace = workspace
        self._outputs = outputs
        self._idle = idle
        self._changed_files = changed_files

    def full_interval_s(self) -> float:
        return self._workspace.settings.full_interval

    def allows_likely_run(self) -> bool:
        changed = self._changed_files()
        return (
            len(changed) <= MAX_COMPARED_FILES
            and not all(map(self._outputs.is_suspect, changed))
            and not self._workspace.problem
            and SETTINGS_FILES.isdisjoint(changed)
        )

    def has_nothing_to_run(self) -> bool:
        """Whether a settled verdict would cost no run, so that there is no reason to put it off."""
        workspace = self._workspace
        edits = workspace.files.edits_from(self._changed_files())
        return not any(
            r.store.is_due or is_affected(workspace, r, edits) for r in workspace.on_save
        )

    def wants_rewarming(self) -> bool:
        return bool(self._changed_files()) and self._idle.wants_preparing(exactly=False)

    def wants_preparing(self) -> bool:
        return self._idle.wants_preparing(exactly=True)

    def wants_tracing(self) -> bool:
        return self._idle.wants_tracing()

    def wants_bisecting(self) -> bool:
        return self._idle.wants_bisecting()

    def wants_recording(self) -> bool:
        return self._idle.wants_recording()
