"""What Jest and Vitest share: only their probes can read their configs."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from mouse.model.coverage import Measurement
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Target
from mouse.runners.node.coverage import report_in
from mouse.runners.node.runner import NodeRunner
from mouse.runners.protocol import Listener, Reference

_FILE_TIME_ERROR_S = 2


class ConfigurableRunner(NodeRunner):
    seed_option: ClassVar[str]

    @property
    def cache(self) -> Path:
        return self.context.scratch / "cache"

    def reference(self) -> Reference:
        reference = super().reference()
        for file in self._reasons_to_run_whole():
            with suppress(OSError):
                return reference._replace(runs_whole=reference.runs_whole or file.read_text())
        return reference

    async def run(self, job: Job, listener: Listener) -> RunResult:
        began = time.time() - _FILE_TIME_ERROR_S
        result = await super().run(job, listener)
        # What a complete run did not say again is about a command that has since changed.
        for file in self._reasons_to_run_whole() if job.is_full and result.complete else ():
            with suppress(OSError):
                if file.stat().st_mtime < began:
                    file.unlink()
        return result

    def seeded_rerun_command(self, tests: Sequence[Target], seed: int) -> str:
        command = self.rerun_command(tests)
        is_pinned = any(word.startswith(self.seed_option) for word in self.own_arguments())
        # A command that runs whole may not pass an option on.
        takes_options = any(Path(test.file).name in command for test in tests)
        return (
            f"{command} {self.seed_option}={seed}" if takes_options and not is_pinned else command
        )

    def coverage(self, folder: Path) -> Measurement:
        return report_in(folder, self)

    def _reasons_to_run_whole(self) -> list[Path]:
        """Written by probes/node/own-command.cjs, one for each start of the runner."""
        return sorted(self.cache.glob("runs-whole/*"))
