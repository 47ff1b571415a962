"""Finds the suites again after a change that may have altered them."""

from mouse.engine.workspace.workspace import Workspace
from mouse.project.fingerprints import stamps_of
from mouse.project.settings import SETTINGS_FILES
from mouse.runners.conventions import names_commands


class SuiteDetector:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._changes = workspace.files.track()  # since the suites were found
        self._environment: dict[str, str] | None = None  # that they were found in

    def have_files_changed(self) -> bool:
        changes = self._changes.kinds().items()
        return any(kind != "modified" or self._is_config(path) for path, kind in changes)

    def is_due(self) -> bool:
        """What is installed also decides between runners, as between pytest and unittest."""
        is_elsewhere = self._environment != self._stamps()
        return bool(self._workspace.problem) or is_elsewhere or self.have_files_changed()

    async def detect(self) -> None:
        workspace = self._workspace
        before, changes = list(workspace.runtimes), workspace.files.track()
        await workspace.configure()
        if workspace.runtimes != before or any(map(self._is_config, self._changes.kinds())):
            for runtime in workspace.runtimes:
                runtime.must_examine = True
        self._changes, self._environment = changes, None

    def note_environment(self) -> None:
        """Once the environments of the suites that were found have been examined."""
        if self._environment is None:
            self._environment = self._stamps()

    def _is_config(self, path: str) -> bool:
        return (
            path in SETTINGS_FILES
            or names_commands(path)
            or any(runtime.runner.is_config(path) for runtime in self._workspace.runtimes)
        )

    def _stamps(self) -> dict[str, str]:
        runtimes = self._workspace.runtimes
        return stamps_of(path for runtime in runtimes for path in runtime.store.state.fingerprints)
