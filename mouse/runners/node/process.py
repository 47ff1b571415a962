"""A Node process with a probe in it: worked out in a thread, and started on the event loop."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from mouse.model.jobs import Job
from mouse.runners.process.child import Child


class ProcessSpec(NamedTuple):
    command: list[str]
    folder: Path
    variables: dict[str, str]
    scratch: Path  # its own, where the probe looks for its job

    def spawn(self, root: Path, job: Job) -> Child:
        def with_link(link: int) -> list[str]:
            (self.scratch / "link.json").write_text(json.dumps({"fd": link, "parent": os.getpid()}))
            return self.command

        write_job(root, job, self.scratch)
        variables = self.variables | {
            "MOUSE_COVERAGE_DIR": str(job.coverage or ""),
            "MOUSE_JOB": str(self.scratch / "job.json"),
            "MOUSE_WORKER": str(job.worker),
        }
        return Child.spawn(
            with_link, cwd=self.folder, variables=variables, low_priority=job.low_priority
        )


def write_job(root: Path, job: Job, scratch: Path) -> None:
    """In a file, so that the runner's workers can read it too."""
    described = {
        "root": os.path.realpath(root),
        "files": job.files,
        "tests": job.tests and [test.key for test in job.tests],
        "skipTests": list(job.skip_tests),
        "skipFiles": list(job.skip_files),
        "filter": job.filter,
        "seed": job.seed,
        "stopFile": job.stop_file and str(job.stop_file),
        "isFull": job.is_full,
        "isLikely": job.is_likely,
        "serial": job.serial,
        "isRecording": job.record == "in_order",
        "recordTo": job.record_to and str(job.record_to),
        "inspected": dict(job.inspected),
    }
    (scratch / "job.json").write_text(json.dumps(described))
