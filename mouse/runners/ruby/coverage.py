"""The counts that each process of Ruby's tests leaves."""

import json
from pathlib import Path

from mouse.model.coverage import FileCoverage, Marks, Measurement, merged
from mouse.model.errors import MouseError
from mouse.runners.formats.coverage import text_of


def measurement_in(folder: Path, processes: int) -> Measurement:
    reports = sorted(folder.glob("[0-9]*.json"))
    failed = folder / "failed"
    if failed.exists() or len(reports) < max(processes, 1):
        reason = text_of(failed)[:300] if failed.exists() else "it ended without its exit hooks"
        raise MouseError(
            f"a process of Ruby's tests left no counts ({reason})",
            hint="set the suite's `coverage_command`",
            code="parse",
        )
    return merged(
        (
            path,
            FileCoverage(
                lines={int(line): count > 0 for line, count in file["lines"].items()},
                branches=_marks(file["branches"]),
                functions=_marks(file.get("functions")),
            ),
        )
        for report in reports
        for path, file in json.loads(text_of(report)).items()
    )


def _marks(counts: list[tuple[str, int]] | None) -> Marks | None:
    if counts is None:
        return None
    return {place: False for place, _ in counts} | {place: True for place, n in counts if n}
